"""What we know about each encoding: its record, its labels and how to read it.

Importing this package registers the codecs that Python lacks.
"""

import codecs

from stream_detect._encodings.records import TABLE_CODECS


def _find_codec(alias: str) -> codecs.CodecInfo | None:
    if alias not in TABLE_CODECS:
        return None
    from stream_detect._encodings.table_codecs import codec_info

    return codec_info(TABLE_CODECS[alias])


codecs.register(_find_codec)
