"""A second look at close calls, by whole words.

For an alphabet: which letters come in threes, and which words are in the language's lexicon. For
Chinese, Japanese and Korean: which characters stand together. Each gives a correction to add to
the cost that the other methods found.
"""

from array import array
from functools import cache

from stream_detect._model.format import BONUS_LEVELS, BONUS_STEP
from stream_detect._model.model import Model, load

#: Uncompiled, integers do not wrap around, so products are cut to 64 bits with this.
_BITS_64 = 0xFFFFFFFFFFFFFFFF
#: Odd numbers, each of which spreads a hash over 64 bits in its own way.
MIXERS = 0x9E3779B97F4A7C15, 0xD1B54A32D192ED03, 0xAEF17502108EF2D9, 0xDB4F0B9175AE2165
_SEPARATORS = bytes(
    byte < 128 and not chr(byte).isalpha() and chr(byte) != "'" for byte in range(256)
)


class Lexicon:
    """A table from hashes to bonuses that stores no keys: an XOR filter (Graf and Lemire).

    A known hash's three slots XOR to its check bits and its bonus. Any other fails the check.
    """

    def __init__(self, slots: memoryview) -> None:
        self._slots, self._mixers = slots, array("Q", MIXERS)
        #: The length of each third of the slots, as a power of two.
        self._bits = (len(slots) // 3).bit_length() - 1

    def bonus(self, key: int) -> int:
        found = (key * self._mixers[3] & _BITS_64) >> 48
        for third in range(3):
            slot = (key * self._mixers[third] & _BITS_64) >> 64 - self._bits
            found ^= self._slots[(third << self._bits) + slot]
        return (found + 1) * BONUS_STEP if found < BONUS_LEVELS else 0


class WordModel:
    def __init__(self, model: Model) -> None:
        arrays = model.arrays
        self._symbols = arrays["symbols"]
        #: By symbol: three terms that add up to a triple's index, and two keys for a word's hash.
        self._keys = arrays["symbol_keys"]
        self._triple_costs, self._words = arrays["triple_costs"], Lexicon(arrays["lexicon"])
        self._is_cjk_letter, self._back_off_costs = arrays["cjk_letters"], arrays["back_off_costs"]
        self._character_pairs = Lexicon(arrays["character_pairs"])
        languages = model.languages[: model.multi_byte_hypotheses]
        self._character_languages = bytes(map(model.character_languages.index, languages))

    def correction(self, hypothesis: int, words: bytes) -> int:
        """For words in a single-byte encoding. They start and end with a space."""
        total = 0
        key = 0
        first = self._symbols[hypothesis, 32]
        second = first
        for at in range(1, len(words)):
            third = self._symbols[hypothesis, words[at]]
            triple = self._keys[first, 0] + self._keys[second, 1] + self._keys[third, 2]
            total += self._triple_costs[triple]
            key = key + self._keys[second, 3] * self._keys[third, 4] & _BITS_64
            if _SEPARATORS[words[at]]:
                total -= self._words.bonus(key)
                key = 0
            first, second = second, third
        return total

    def cjk_correction(self, hypothesis: int, text: str) -> int:
        """For decoded text. Whatever is no CJK letter counts as the edge of a word."""
        language = self._character_languages[hypothesis]
        total = 0
        before = 0
        for character in text:
            letter = ord(character)
            if letter > 0xFFFF or not self._is_cjk_letter[letter]:
                letter = 0
            if before or letter:
                pair = language << 32 | before << 16 | letter
                # Multiplying alone, as the lexicon does, would leave neighbouring pairs in step.
                key = pair * (pair >> 7 | 1) + pair & _BITS_64
                total += self._back_off_costs[language, before] - self._character_pairs.bonus(key)
            before = letter
        return total


@cache
def word_model() -> WordModel:
    return WordModel(load())
