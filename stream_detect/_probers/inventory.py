"""Which encodings read some bytes alike. Only those that differ need telling apart."""

from __future__ import annotations

from stream_detect._model.encoding_set import EncodingSet
from stream_detect._model.model import Model
from stream_detect._probers.coding_scheme import scheme_of

_BIT = 1


class Inventory:
    """A summary, of fixed size, of any amount of legacy text."""

    def __init__(self, model: Model, data: bytes) -> None:
        self._model, self._data = model, data
        #: By multi-byte encoding: a bit for each that reads the text otherwise. They take a while
        #: to find and are seldom needed, so until a second text is added, the first is kept.
        self._multi_byte_disputes: list[int] | None = None
        #: A bit for each of the bytes from 80 to BF that the text has, and for each from C0 to FF.
        self._lower = self._upper = 0
        self._mark_bytes(self._data)

    def _mark_bytes(self, data: bytes) -> None:
        lower = upper = 0
        for byte in data:
            lower |= _BIT * (byte >> 6 == 2) << byte % 64
            upper |= _BIT * (byte >> 6 == 3) << byte % 64
        self._lower, self._upper = lower, upper

    def joined(self, other: Inventory) -> Inventory:
        both = Inventory(self._model, b"")
        both._lower, both._upper = self._lower | other._lower, self._upper | other._upper
        both._multi_byte_disputes = []
        for encoding in range(self._model.multi_byte_encodings):
            both._multi_byte_disputes.append(
                other._disputers(encoding, self._disputers(encoding, 0))
            )
        return both

    def alike(self, encoding: int) -> EncodingSet:
        """The encodings that give the same text as this one, itself included."""
        model, found = self._model, EncodingSet()
        found.add(encoding)
        if encoding < model.multi_byte_encodings:
            disputers = self._disputers(encoding, 0)
            for other in range(1, model.multi_byte_encodings):
                if not disputers >> other & 1:
                    found.add(other)
        else:
            for other in range(model.multi_byte_encodings, len(model.names)):
                if not self._has_disputed_byte(encoding, other):
                    found.add(other)
        return found

    def is_valid(self, encoding: int) -> bool:
        """Whether Python's codec decodes the text, an unfinished last character aside."""
        if encoding < self._model.multi_byte_encodings:
            return not self._disputers(encoding, 0) >> encoding & 1
        return not self._has_disputed_byte(encoding, encoding)

    def _disputers(self, encoding: int, known: int) -> int:
        if self._multi_byte_disputes is not None:
            return known | self._multi_byte_disputes[encoding]
        return scheme_of(encoding).disputes(self._data, known)

    def _has_disputed_byte(self, one: int, other: int) -> bool:
        lower = self._lower & self._model.disputed_bytes[one, other, 0]
        return lower | self._upper & self._model.disputed_bytes[one, other, 1] != 0
