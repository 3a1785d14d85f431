"""The reader for each encoding. Its module is imported when first needed, to start quickly."""

from functools import cache

from stream_detect._encodings.labels import MULTI_BYTE_CODECS
from stream_detect._encodings.reading import Reader
from stream_detect._encodings.records import BROWSER_CODECS, WITHOUT_BOM
from stream_detect._encodings.stateless import UNICODE_FORMS, TableReader, UnicodeReader

__all__ = ["Reader", "reader_for"]

_UNICODE_READERS = {name: UnicodeReader(name) for name in UNICODE_FORMS}
_table_reader = cache(TableReader)


def reader_for(name: str, *, browser: bool = False) -> Reader:
    """A reader at the start of a stream, for a name from `resolve_name` or `resolve_label`.

    With `browser`, it follows the WHATWG Encoding Standard where Python's codec does not. A BOM is
    the engine's business, and is text to a reader.
    """
    if reader := _UNICODE_READERS.get(WITHOUT_BOM.get(name, name)):
        return reader
    if name in MULTI_BYTE_CODECS or name in BROWSER_CODECS:
        from stream_detect._encodings.multi_byte import multi_byte_reader

        return multi_byte_reader(name, browser)
    if name.startswith("iso2022") or name == "hz":
        from stream_detect._encodings.iso2022 import HzReader, Iso2022Reader

        return HzReader() if name == "hz" else Iso2022Reader(name)
    if name == "euc-tw":
        from stream_detect._encodings.euc_tw import EucTwReader

        return EucTwReader()
    if name == "utf-7":
        from stream_detect._encodings.utf7 import Utf7Reader

        return Utf7Reader()
    return _table_reader(name, browser)
