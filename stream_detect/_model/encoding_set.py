"""A set of the model's encodings. Every line makes a few, so each is just a bit in two words."""

from __future__ import annotations

_BIT = 1


class EncodingSet:
    def __init__(self) -> None:
        self._low = self._high = 0

    def add(self, encoding: int) -> None:
        """Only for a set that is being made. Others may be shared."""
        if encoding < 64:
            self._low |= _BIT << encoding
        else:
            self._high |= _BIT << encoding - 64

    def has(self, encoding: int) -> bool:
        return (self._low if encoding < 64 else self._high) >> encoding % 64 & 1 != 0

    def overlaps(self, other: EncodingSet) -> bool:
        return self._low & other._low | self._high & other._high != 0

    def union(self, other: EncodingSet) -> EncodingSet:
        return _of_bits(self._low | other._low, self._high | other._high)

    def intersection(self, other: EncodingSet) -> EncodingSet:
        return _of_bits(self._low & other._low, self._high & other._high)

    def difference(self, other: EncodingSet) -> EncodingSet:
        return _of_bits(self._low & ~other._low, self._high & ~other._high)


def _of_bits(low: int, high: int) -> EncodingSet:
    encodings = EncodingSet()
    encodings._low, encodings._high = low, high
    return encodings
