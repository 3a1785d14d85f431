"""One record for each encoding that statistics can choose, and the names of our own codecs."""

from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Kind(Enum):
    SINGLE_BYTE = "single-byte"
    MULTI_BYTE = "multi-byte"
    EBCDIC = "EBCDIC"


class Encoding(NamedTuple):
    name: str
    #: In nats, roughly the logarithm of its share of real traffic; 0 is "seen now and then".
    prior: float
    #: The languages it was made for. The trainer adds, as less likely, others that it can spell.
    languages: str
    kind: Kind = Kind.SINGLE_BYTE


_WESTERN = "en fr de es pt it nl sv da fi"
_CENTRAL = "pl cs hu sk sl hr ro"
_CYRILLIC = "ru uk bg be sr mk"
_BALTIC = "lt lv et"

# Commonest first: among encodings that give the same text, the earliest is named.
ENCODINGS = (
    Encoding("utf-8", 5, "", Kind.MULTI_BYTE),
    Encoding("cp1252", 2.5, f"{_WESTERN} nb ca gl eu is ga gd cy br af et sq fo fy lb oc"),
    Encoding("cp1251", 1, f"{_CYRILLIC} mn"),
    Encoding("gb18030", 1.5, "zh-Hans zh-Hant ja", Kind.MULTI_BYTE),
    Encoding("cp932", 1.5, "ja", Kind.MULTI_BYTE),
    Encoding("cp1250", 1, f"{_CENTRAL} sq"),
    Encoding("cp949", 1, "ko", Kind.MULTI_BYTE),
    Encoding("cp950", 1, "zh-Hant", Kind.MULTI_BYTE),
    Encoding("cp1254", 1, "tr"),
    Encoding("euc_jp", 0.5, "ja", Kind.MULTI_BYTE),
    Encoding("cp1256", 0.5, "ar fa ur"),
    Encoding("cp1253", 0.5, "el"),
    Encoding("cp1255", 0.5, "he yi"),
    Encoding("cp1257", 0.5, _BALTIC),
    Encoding("cp874", 0.5, "th"),
    Encoding("iso8859-2", 0, _CENTRAL),
    Encoding("cp1258", 0, "vi"),
    Encoding("koi8-r", 0, "ru bg"),
    Encoding("iso8859-7", 0, "el"),
    Encoding("iso8859-15", -0.5, f"{_WESTERN} nb ca et"),
    Encoding("koi8-u", -0.5, "uk"),
    Encoding("cp866", -0.5, "ru bg be uk"),
    Encoding("iso8859-5", -1, _CYRILLIC),
    Encoding("iso8859-6", -1, "ar"),
    Encoding("iso8859-8", -1, "he"),
    Encoding("cp850", -1, f"{_WESTERN} nb ca is ga cy br af"),
    Encoding("cp437", -1, "en de fr sv fi it nl es"),
    Encoding("mac-roman", -1.5, f"{_WESTERN} nb ca ga cy br"),
    Encoding("cp852", -1.5, f"{_CENTRAL} sq"),
    Encoding("iso8859-13", -1.5, _BALTIC),
    Encoding("big5hkscs", -2, "zh-Hant", Kind.MULTI_BYTE),
    Encoding("cp51932", -2, "ja", Kind.MULTI_BYTE),
    Encoding("x-mswin-936", -2, "zh-Hans", Kind.MULTI_BYTE),
    Encoding("iso8859-4", -2, _BALTIC),
    Encoding("iso8859-3", -2, "eo mt tr"),
    Encoding("mac-cyrillic", -2, _CYRILLIC),
    Encoding("cp857", -2, "tr"),
    Encoding("cp737", -2, "el"),
    Encoding("cp775", -2, _BALTIC),
    Encoding("cp862", -2, "he"),
    Encoding("cp855", -2, _CYRILLIC),
    Encoding("cp720", -2, "ar"),
    Encoding("kz1048", -2, "kk"),
    Encoding("cp865", -2, "da nb"),
    Encoding("cp860", -2, "pt"),
    Encoding("cp869", -2.5, "el"),
    Encoding("cp1125", -2.5, "uk"),
    Encoding("ptcp154", -2.5, "kk tg mn"),
    Encoding("mac-latin2", -2.5, "pl cs hu sk sl lt lv et"),
    Encoding("mac-greek", -2.5, "el"),
    Encoding("mac-turkish", -2.5, "tr"),
    Encoding("johab", -2.5, "ko", Kind.MULTI_BYTE),
    Encoding("iso8859-16", -3, "ro pl hu hr sl"),
    Encoding("cp858", -3, _WESTERN),
    Encoding("cp861", -3, "is fo"),
    Encoding("cp863", -3, "fr"),
    Encoding("mac-iceland", -3, "is"),
    Encoding("viscii", -3, "vi"),
    Encoding("tcvn3", -3, "vi"),
    Encoding("koi8-t", -3, "tg"),
    Encoding("kamenicky", -3, "cs sk"),
    Encoding("mazovia", -3, "pl"),
    Encoding("mik", -3, "bg"),
    Encoding("iso8859-10", -3.5, "is lt lv et fi sv da nb"),
    Encoding("iso8859-14", -3.5, "cy ga gd br"),
    Encoding("euc-tw", -3.5, "zh-Hant", Kind.MULTI_BYTE),
    Encoding("shift_jis_2004", -4, "ja", Kind.MULTI_BYTE),
    Encoding("euc_jis_2004", -4, "ja", Kind.MULTI_BYTE),
    Encoding("cp856", -4, "he"),
    Encoding("cp864", -4, "ar"),
    Encoding("cp1006", -4, "ur"),
    Encoding("hp-roman8", -4.5, "en fr de es it nl sv da fi"),
    Encoding("mac-croatian", -7, "hr sl"),
    Encoding("mac-romanian", -7, "ro"),
    Encoding("mac-arabic", -7, "ar"),
    Encoding("mac-farsi", -7, "fa"),
    Encoding("cp1140", -2, f"{_WESTERN} is", Kind.EBCDIC),
    Encoding("cp1047", -2, _WESTERN, Kind.EBCDIC),
    Encoding("cp500", -2.5, f"{_WESTERN} is", Kind.EBCDIC),
    Encoding("cp273", -3, "de", Kind.EBCDIC),
    Encoding("cp1026", -3, "tr", Kind.EBCDIC),
    Encoding("cp875", -3, "el", Kind.EBCDIC),
    Encoding("cp424", -3, "he", Kind.EBCDIC),
    Encoding("cp870", -3, _CENTRAL, Kind.EBCDIC),
    Encoding("cp1025", -3, "ru bg be sr mk", Kind.EBCDIC),
    Encoding("cp1142", -3.5, "da nb", Kind.EBCDIC),
    Encoding("cp1143", -3.5, "sv fi", Kind.EBCDIC),
    Encoding("cp1144", -3.5, "it", Kind.EBCDIC),
    Encoding("cp1145", -3.5, "es", Kind.EBCDIC),
    Encoding("cp1147", -3.5, "fr", Kind.EBCDIC),
    Encoding("cp1146", -4.5, "en", Kind.EBCDIC),
)

INDEX = {encoding.name: index for index, encoding in enumerate(ENCODINGS)}
EBCDIC = tuple(encoding.name for encoding in ENCODINGS if encoding.kind is Kind.EBCDIC)
#: The national EBCDIC pages, each with its later form, which has the euro sign.
NATIONAL_EBCDIC = {
    "cp277": "cp1142",
    "cp278": "cp1143",
    "cp280": "cp1144",
    "cp284": "cp1145",
    "cp285": "cp1146",
    "cp297": "cp1147",
}
#: The EBCDIC pages that Python lacks.
OUR_EBCDIC = ("cp870", "cp1025", "cp1047", *NATIONAL_EBCDIC, *NATIONAL_EBCDIC.values())
#: Our names for codecs of Python's as Windows and browsers extend them.
BROWSER_CODECS = {"cp51932": "euc_jp", "x-mswin-936": "gb18030"}
#: Encodings that add characters to another, and at most give a few of its symbols other forms.
WIDER_FORMS = {
    **BROWSER_CODECS,
    "euc_jis_2004": "euc_jp",
    "shift_jis_2004": "cp932",
    "big5hkscs": "cp950",
}
#: The names that take a BOM, each with the form that holds without one.
WITHOUT_BOM = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
#: The bytes of ASCII that Python's codec takes for other characters.
CHANGED_ASCII = {
    "cp864": b"%",
    "viscii": b"\2\5\6\x14\x19\x1e",
    **dict.fromkeys(("shift_jis_2004", "shift_jisx0213"), b"\\~"),
}
#: The pages that Windows uses side by side: one for its programs, and one for its console.
ANSI_AND_OEM = (
    ("cp1252", "cp850"),
    ("cp1252", "cp437"),
    ("cp1250", "cp852"),
    ("cp1251", "cp866"),
    ("cp1253", "cp737"),
    ("cp1254", "cp857"),
    ("cp1255", "cp862"),
    ("cp1256", "cp720"),
    ("cp1257", "cp775"),
)


@lru_cache(maxsize=256)
def keeps_ascii(name: str) -> bool:
    return not name.startswith(("utf-16", "utf-32", "cp037", *NATIONAL_EBCDIC, *EBCDIC))


def _ibm_aliases(name: str) -> str:
    page = name.removeprefix("cp")
    return f"{page} cp{page} ibm{page} ibm_{page} csibm{page} ibm0{page} cp0{page} ccsid0{page}"


#: Each of our codecs under its aliases, spelled as `codecs.lookup` passes them on.
TABLE_CODECS = {
    alias: name
    for name, aliases in {
        "euc-tw": "euc_tw euctw x_euc_tw cseuctw cns11643",
        "iso2022_cn": "iso2022_cn iso2022cn iso_2022_cn iso_2022_cn_ext csiso2022cn",
        "viscii": "viscii csviscii",
        "cp51932": "cp51932 windows_51932 cscp51932",
        "x-user-defined": "x_user_defined",
        "x-mswin-936": "x_mswin_936 windows_936",
        "tcvn3": "tcvn3 tcvn_3 tcvn",
        "kamenicky": "kamenicky keybcs2 cp895",
        "mazovia": "mazovia cp620 cp667 cp790",
        "mik": "mik",
        **{name: _ibm_aliases(name) for name in OUR_EBCDIC},
    }.items()
    for alias in aliases.split()
}
