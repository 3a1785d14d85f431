"""From the many spellings of an encoding to the one name that we use for it."""

import codecs
import re
from encodings import normalize_encoding
from encodings.aliases import aliases
from functools import cache

from stream_detect._encodings.records import NATIONAL_EBCDIC, TABLE_CODECS
from stream_detect._errors import UnknownEncodingError

MULTI_BYTE_CODECS = frozenset(
    """big5 big5hkscs cp932 cp949 cp950 euc_jis_2004 euc_jisx0213 euc_jp euc_kr gb18030 gb2312 gbk
    johab shift_jis shift_jis_2004 shift_jisx0213""".split()  # noqa: SIM905
)
#: The modules of Python's `encodings` package that content may choose.
SAFE_CODECS = MULTI_BYTE_CODECS.union(
    """ascii latin_1 utf_8 utf_8_sig utf_16 utf_16_le utf_16_be utf_32 utf_32_le utf_32_be
    hz iso2022_jp iso2022_jp_1 iso2022_jp_2 iso2022_jp_2004 iso2022_jp_3 iso2022_jp_ext iso2022_kr
    cp037 cp273 cp424 cp437 cp500 cp720 cp737 cp775 cp850 cp852 cp855 cp856 cp857 cp858 cp860 cp861
    cp862 cp863 cp864 cp865 cp866 cp869 cp874 cp875 cp1006 cp1026 cp1125 cp1140 cp1250 cp1251
    cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 iso8859_1 iso8859_2 iso8859_3 iso8859_4
    iso8859_5 iso8859_6 iso8859_7 iso8859_8 iso8859_9 iso8859_10 iso8859_11 iso8859_13 iso8859_14
    iso8859_15 iso8859_16 koi8_r koi8_t koi8_u kz1048 ptcp154 hp_roman8 palmos tis_620 mac_arabic
    mac_croatian mac_cyrillic mac_farsi mac_greek mac_iceland mac_latin2 mac_roman mac_romanian
    mac_turkish""".split()  # noqa: SIM905
)
_CALLER_CODECS = SAFE_CODECS | {"utf_7"}
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "shift_jisx0213": "shift_jis_2004",
    "euc_jisx0213": "euc_jis_2004",
    "big5": "cp950",
    "euc_kr": "cp949",
    "cp037": "cp1140",
    **NATIONAL_EBCDIC,
}
_ASCII_SPACE = " \t\n\f\r"
# The header parser's time grows with the square of the length; real values are far shorter.
_LONGEST_CONTENT_TYPE = 1024
_HEADER_VALUE = r'(?:[^,"]|"(?:\\.|[^"\\])*+"?)+'
#: The first is */*, as the header parser is given it.
_NO_TYPE = ("?/?", "unknown/unknown", "application/unknown")


@cache
def _web_labels() -> dict[str, str]:
    from stream_detect._encodings.tables import load_pairs

    return dict(load_pairs("labels"))


def _python_name(spelling: str, modules: frozenset[str]) -> str | None:
    # codecs.lookup would import, and remember, whatever it is asked for.
    key = normalize_encoding(spelling)
    module = aliases.get(key) or aliases.get(key.replace(".", "_"), key)
    return codecs.lookup(module).name if module in modules else TABLE_CODECS.get(key)


def resolve_label(label: str) -> str | None:
    """The encoding that a header or declaration means, or None if unknown or unsafe."""
    label = label.strip(_ASCII_SPACE)
    if not (label.isascii() and label.isprintable()):
        return None
    label = label.lower()
    web = _web_labels()
    if label in web:
        return web[label]
    if any(mark in label for mark in "\"'<>;,="):
        return None
    name = _python_name(label, SAFE_CODECS)
    if name is None or name.startswith("utf"):
        return name
    # `latin_1` in a header means what `latin1` does.
    return web.get(name) or web.get(name.replace("_", "-"), name)


def resolve_name(name: str) -> str:
    """The encoding that the caller means: Python's sense of the name first, then the web's."""
    if not isinstance(name, str):
        raise TypeError(f"an encoding is named by a str, not by {type(name).__name__}")
    if resolved := _python_name(name.lower(), _CALLER_CODECS) or resolve_label(name):
        return resolved
    try:
        codecs.lookup(name)
    except (LookupError, ValueError):
        raise UnknownEncodingError(f"unknown encoding {name!r}") from None
    raise UnknownEncodingError(f"the codec {name!r} is not a text encoding that streams can use")


def superset(name: str) -> str:
    """The encoding that real files need when they claim `name`."""
    return _SUPERSETS.get(name, name)


def parse_content_type(value: str) -> tuple[str, str | None]:
    """A header's media type in lower case ("" if it has none) and the encoding that it names.

    Of several values, the last with a type counts, as in the Fetch standard. If it has no charset,
    it keeps that of an earlier value of the same type.
    """
    media_type, encoding = "", None
    for part in re.findall(_HEADER_VALUE, value[:_LONGEST_CONTENT_TYPE]):
        found_type, found = _parse_media_type(part)
        if found_type == media_type:
            encoding = found or encoding
        elif found_type:
            media_type, encoding = found_type, found
    return media_type, encoding


def _parse_media_type(value: str) -> tuple[str, str | None]:
    from email.message import Message

    message = Message()
    # A star starts an RFC 2231 parameter, whose content chooses a codec. HTTP has none here.
    message["content-type"] = value.replace("*", "?").encode("ascii", "replace").decode()
    media_type = message.get_params([("", "")])[0][0].lower()
    charset = message.get_content_charset("").strip("'")
    is_type = "/" in media_type and media_type not in _NO_TYPE
    return media_type if is_type else "", resolve_label(charset)
