"""What we know about each encoding: its record, its labels and how to read it.

Importing this package registers the codecs that Python lacks.
"""

import codecs

#: Each of our codecs under its aliases, spelled as `codecs.lookup` passes them on.
TABLE_CODECS = {
    alias: name
    for name, aliases in {
        "euc-tw": "euc_tw euctw x_euc_tw cseuctw cns11643",
        "iso2022_cn": "iso2022_cn iso2022cn iso_2022_cn iso_2022_cn_ext csiso2022cn",
        "viscii": "viscii csviscii",
        "cp51932": "cp51932 windows_51932 cscp51932",
        "x-user-defined": "x_user_defined",
    }.items()
    for alias in aliases.split()
}


def _find_codec(alias: str) -> codecs.CodecInfo | None:
    if alias not in TABLE_CODECS:
        return None
    from .table_codecs import codec_info

    return codec_info(TABLE_CODECS[alias])


codecs.register(_find_codec)
