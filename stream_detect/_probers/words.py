# cython: wraparound=False
"""A second look at close calls, by whole words.

For an alphabet: which letters come in threes, and which words are in the language's lexicon. For
Chinese, Japanese and Korean: which characters stand together. Each gives a correction to add to
the cost that the other methods found.
"""

from functools import cache

import cython
from cython import Py_ssize_t as Index

from stream_detect._model import Model, format, load

_BONUS_LEVELS = cython.declare(cython.uint, format.BONUS_LEVELS)
_BONUS_STEP = cython.declare(cython.int, format.BONUS_STEP)
#: Uncompiled, integers do not wrap around, so products are cut to 64 bits with this.
_BITS_64 = cython.declare(cython.ulonglong, 0xFFFFFFFFFFFFFFFF)
#: Odd numbers, each of which spreads a hash over 64 bits in its own way.
MIXERS = 0x9E3779B97F4A7C15, 0xD1B54A32D192ED03, 0xAEF17502108EF2D9, 0xDB4F0B9175AE2165
_SEPARATORS = cython.declare(
    bytes, bytes(byte < 128 and not chr(byte).isalpha() and chr(byte) != "'" for byte in range(256))
)


@cython.final
@cython.cclass
class Lexicon:
    """A table from hashes to bonuses that stores no keys: an XOR filter (Graf and Lemire).

    A known hash's three slots XOR to its check bits and its bonus. Any other fails the check.
    """

    _slots: cython.const[cython.ushort][::1]
    _mixers: cython.const[cython.ulonglong][::1]
    #: The length of each third of the slots, as a power of two.
    _bits: cython.int

    def __init__(self, slots: memoryview) -> None:
        from array import array

        self._slots, self._mixers = slots, array("Q", MIXERS)
        self._bits = (len(slots) // 3).bit_length() - 1

    @cython.ccall
    @cython.exceptval(check=False)
    def bonus(self, key: cython.ulonglong) -> cython.int:
        found: cython.uint = (key * self._mixers[3] & _BITS_64) >> 48
        third: Index
        for third in range(3):
            slot: Index = (key * self._mixers[third] & _BITS_64) >> 64 - self._bits
            found ^= self._slots[(third << self._bits) + slot]
        return (found + 1) * _BONUS_STEP if found < _BONUS_LEVELS else 0


@cython.final
@cython.cclass
class WordModel:
    _symbols: cython.const[cython.ushort][:, ::1]
    #: By symbol: three terms that add up to a triple's index, and two keys for a word's hash.
    _keys: cython.const[cython.ulonglong][:, ::1]
    _triple_costs: cython.const[cython.schar][::1]
    _words: Lexicon
    _is_cjk_letter: cython.const[cython.uchar][::1]
    _back_off_costs: cython.const[cython.uchar][:, ::1]
    _character_pairs: Lexicon

    def __init__(self, model: Model) -> None:
        arrays = model.arrays
        self._symbols, self._keys = arrays["symbols"], arrays["symbol_keys"]
        self._triple_costs, self._words = arrays["triple_costs"], Lexicon(arrays["lexicon"])
        self._is_cjk_letter, self._back_off_costs = arrays["cjk_letters"], arrays["back_off_costs"]
        self._character_pairs = Lexicon(arrays["character_pairs"])

    def correction(self, hypothesis: Index, words: bytes) -> cython.int:
        """For words in a single-byte encoding. They start and end with a space."""
        total: cython.int = 0
        key: cython.ulonglong = 0
        first: Index = self._symbols[hypothesis, 32]
        second: Index = first
        at: Index
        for at in range(1, len(words)):
            third: Index = self._symbols[hypothesis, words[at]]
            triple: Index = self._keys[first, 0] + self._keys[second, 1] + self._keys[third, 2]
            total += self._triple_costs[triple]
            key = key + self._keys[second, 3] * self._keys[third, 4] & _BITS_64
            if _SEPARATORS[words[at]]:
                total -= self._words.bonus(key)
                key = 0
            first, second = second, third
        return total

    def cjk_correction(self, language: cython.ulonglong, text: str) -> cython.int:
        """For decoded text. Whatever is no CJK letter counts as the edge of a word."""
        total: cython.int = 0
        before: cython.ulonglong = 0
        character: cython.Py_UCS4
        for character in text:
            letter: cython.ulonglong = ord(character)
            if letter > 0xFFFF or not self._is_cjk_letter[letter]:
                letter = 0
            if before or letter:
                pair: cython.ulonglong = language << 32 | before << 16 | letter
                # Multiplying alone, as the lexicon does, would leave neighbouring pairs in step.
                key: cython.ulonglong = pair * (pair >> 7 | 1) + pair & _BITS_64
                total += self._back_off_costs[language, before] - self._character_pairs.bonus(key)
            before = letter
        return total


@cache
def word_model() -> WordModel:
    return WordModel(load())
