"""Character distribution: how common a text's characters are in a language.

A character costs the move to its script from that of the one before, plus its share of the script.
"""

from functools import cache
from math import isqrt

from stream_detect._model.format import ANY_LANGUAGE, UNIT
from stream_detect._model.model import Model, load

#: No model knows all that people write in Unicode. So a character costs at most one of 100 if it
#: is in the same block of 128 as the letter before it, and one of nine million in any case.
_NEIGHBOUR = round(4.6 * UNIT)
_ANY_CHARACTER = 16 * UNIT
#: From here on, neighbouring codes have nothing to do with each other.
_FIRST_IDEOGRAPH = 0x3100
#: They are made on first use.
_by_hypothesis: list["CharacterDistribution"] = []


class CharacterDistribution:
    def __init__(self, model: Model, language: int) -> None:
        self._scripts = model.arrays["scripts"]
        self._move_costs = model.row("script_costs", language)
        self._share_costs = model.row("character_costs", language)
        self._script_count = isqrt(len(self._move_costs))
        #: The script of controls, unassigned codes and U+FFFD.
        self._invalid = self._scripts[0xFFFD]

    def cost(self, text: str) -> int:
        """The cost of all but the first character, which is only context."""
        total = 0
        for at in range(1, len(text)):
            total += self.cost_after(_unit(text[at - 1]), _unit(text[at]))
        return total

    def unicode_cost(self, text: str) -> int:
        """`cost`, for an encoding that can hold any script."""
        total = 0
        block = -1
        for at in range(1, len(text)):
            before = _unit(text[at - 1])
            unit = _unit(text[at])
            cost = self.cost_after(before, unit)
            if text[at] >= "\U00030000":
                # Those planes are all but empty, though the model knows them only as surrogates.
                cost = 2 * _ANY_CHARACTER
            elif unit >= 32 and self._scripts[unit] != self._invalid:
                is_neighbour = unit >> 7 == block or max(before, unit) < 128
                cost = min(cost, _NEIGHBOUR if is_neighbour else _ANY_CHARACTER)
                if 128 <= unit < _FIRST_IDEOGRAPH:
                    block = unit >> 7
            total += cost
        return total

    def is_utf16_cheaper(self, data: bytes, limit: int) -> bool:
        """Whether bytes cost less as UTF-16, in either byte order. The first move is free."""
        little = 0
        big = 0
        for at in range(0, len(data) - 1, 2):
            last = max(at - 2, 0)
            little += self.cost_after(
                data[last] | data[last + 1] << 8, data[at] | data[at + 1] << 8
            )
            big += self.cost_after(data[last] << 8 | data[last + 1], data[at] << 8 | data[at + 1])
            if min(little, big) >= limit:
                return False
        return limit > 0

    def cost_after(self, before: int, unit: int) -> int:
        move = self._scripts[before] * self._script_count + self._scripts[unit]
        return self._move_costs[move] + self._share_costs[unit]


def _unit(character: str) -> int:
    """The character's first UTF-16 unit."""
    code = ord(character)
    return code if code < 0x10000 else 0xD7C0 + (code >> 10)


@cache
def distribution(language: str = ANY_LANGUAGE) -> CharacterDistribution:
    model = load()
    return CharacterDistribution(model, model.character_languages.index(language))


def distribution_of(hypothesis: int) -> CharacterDistribution:
    """For a multi-byte hypothesis. That of UTF-8 is the one for any language."""
    if not _by_hypothesis:
        _by_hypothesis[:] = list(
            map(distribution, load().languages[: load().multi_byte_hypotheses])
        )
    return _by_hypothesis[hypothesis]
