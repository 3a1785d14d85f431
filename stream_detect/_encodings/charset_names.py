"""What software other than Python calls each encoding.

Where no name suits everyone, the one that loses no text is taken. So cp932, cp949 and cp950 keep
their names: lxml and iconv read the web's shift_jis, euc-kr and big5 as subsets, and stop at `①`.
"""

_NAMES = {
    "ascii": "us-ascii",
    "utf-8-sig": "utf-8",
    "utf-16-le": "utf-16le",
    "utf-16-be": "utf-16be",
    "utf-32-le": "utf-32le",
    "utf-32-be": "utf-32be",
    "cp874": "windows-874",
    "big5hkscs": "big5-hkscs",
    "hz": "hz-gb-2312",
    "euc_jp": "euc-jp",
    "euc_kr": "euc-kr",
    "cp51932": "euc-jp",
    "euc_jis_2004": "euc-jisx0213",
    "euc_jisx0213": "euc-jisx0213",
    "shift_jis_2004": "shift_jisx0213",
    "iso2022_jp_2004": "iso-2022-jp-3",
    "iso2022_jp_ext": "iso-2022-jp",
    "x-mswin-936": "windows-936",
    "tcvn3": "tcvn",
    "kamenicky": "keybcs2",
    "kz1048": "rk1048",
    "ptcp154": "pt154",
    "mac-roman": "macintosh",
    "mac-cyrillic": "maccyrillic",
    "mac-greek": "macgreek",
    "mac-iceland": "maciceland",
    "mac-latin2": "maccentraleurope",
    "mac-turkish": "macturkish",
    "mac-croatian": "maccroatian",
    "mac-romanian": "macromania",
    "mac-arabic": "macarabic",
    **{f"cp{page}": f"windows-{page}" for page in range(1250, 1259)},
}


def charset_name(encoding: str) -> str:
    if encoding in _NAMES:
        return _NAMES[encoding]
    if encoding.startswith("iso"):
        return encoding.replace("iso", "iso-").replace("_", "-")
    return encoding
