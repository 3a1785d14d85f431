# cython: wraparound=False
"""Which encodings read some bytes alike. Only those that differ need telling apart."""

from __future__ import annotations

from functools import cache, lru_cache

import cython
from cython import Py_ssize_t as Index

from stream_detect._model import load
from stream_detect._probers.coding_scheme import coding_schemes


@cython.final
@cython.cclass
class _Disputes:
    """For two single-byte encodings, a bit for each high byte that they read differently."""

    table: cython.const[cython.ulonglong][:, :, ::1]
    multi_byte: Index
    count: Index

    def __init__(self) -> None:
        model = load()
        self.table = model.arrays["disputed_bytes"]
        self.multi_byte, self.count = model.multi_byte_encodings, len(model.names)


_disputes = cache(_Disputes)


@cython.final
@cython.cclass
class Inventory:
    """A summary, of fixed size, of any amount of legacy text."""

    #: A bit for each of the bytes from 80 to BF that the text has, and for each from C0 to FF.
    _lower: cython.ulonglong
    _upper: cython.ulonglong
    #: By multi-byte encoding: a bit for each that reads the text otherwise. They take a while to
    #: find and are seldom needed, so until a second text is added, the first is kept instead.
    _multi_byte_disputes: list[int] | None
    _data: bytes

    def __init__(self, data: bytes) -> None:
        self._data, self._multi_byte_disputes = data, None
        lower: cython.ulonglong = 0
        upper: cython.ulonglong = 0
        one: cython.ulonglong = 1
        byte: cython.uchar
        for byte in data:
            if byte >= 0xC0:
                upper |= one << byte - 0xC0
            elif byte >= 0x80:
                lower |= one << byte - 0x80
        self._lower, self._upper = lower, upper

    def joined(self, other: Inventory) -> Inventory:
        both: Inventory = Inventory(b"")
        both._lower, both._upper = self._lower | other._lower, self._upper | other._upper
        both._multi_byte_disputes = [
            self._disputers(encoding) | other._disputers(encoding)
            for encoding in range(len(coding_schemes()))
        ]
        return both

    def alike(self, encoding: Index) -> frozenset[int]:
        """The encodings that give the same text as this one, itself included."""
        disputes: _Disputes = _disputes()
        found = [encoding]
        other: Index
        if encoding < disputes.multi_byte:
            disputers: cython.int = self._disputers(encoding)
            for other in range(1, disputes.multi_byte):
                if not disputers >> other & 1:
                    found.append(other)
        else:
            for other in range(disputes.multi_byte, disputes.count):
                if not self._has_disputed_byte(disputes, encoding, other):
                    found.append(other)
        return frozenset(found)

    def is_valid(self, encoding: Index) -> cython.bint:
        """Whether Python's codec decodes the text, an unfinished last character aside."""
        disputes: _Disputes = _disputes()
        if encoding < disputes.multi_byte:
            return not self._disputers(encoding) >> encoding & 1
        return not self._has_disputed_byte(disputes, encoding, encoding)

    @cython.cfunc
    def _disputers(self, encoding: Index) -> cython.int:
        if self._multi_byte_disputes is not None:
            return self._multi_byte_disputes[encoding]
        return coding_schemes()[encoding].disputes(self._data, 0, len(self._data))

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _has_disputed_byte(self, disputes: _Disputes, one: Index, other: Index) -> cython.bint:
        lower: cython.ulonglong = self._lower & disputes.table[one, other, 0]
        return lower | self._upper & disputes.table[one, other, 1] != 0


@lru_cache(maxsize=1024)
def disputed_bytes(encoding: Index, rivals: frozenset[int]) -> bytes:
    """The bytes that a single-byte encoding lacks, or that a single-byte rival reads otherwise."""
    disputes: _Disputes = _disputes()
    bits = 0
    rival: Index
    for rival in rivals | {encoding}:
        if disputes.multi_byte <= rival < disputes.count:
            upper = int(disputes.table[encoding, rival, 1])
            bits |= upper << 64 | int(disputes.table[encoding, rival, 0])
    return bytes([128 + index for index in range(128) if bits >> index & 1])
