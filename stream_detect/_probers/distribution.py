# cython: wraparound=False
"""Character distribution: how common a text's characters are in a language.

A character costs the move to its script from that of the one before, plus its share of the script.
"""

from functools import cache

import cython
from cython import Py_ssize_t as Index

from stream_detect._model import Model, load
from stream_detect._model.format import ANY_LANGUAGE, MAX_COST, UNIT

#: No model knows all that people write in Unicode. So a character costs at most one of 100 if it
#: is in the same block of 128 as the letter before it, and one of nine million in any case.
_NEIGHBOUR = cython.declare(cython.int, round(4.6 * UNIT))
_ANY_CHARACTER = cython.declare(cython.int, 16 * UNIT)
#: From here on, neighbouring codes have nothing to do with each other.
_FIRST_IDEOGRAPH = cython.declare(cython.int, 0x3100)


@cython.final
@cython.cclass
class CharacterDistribution:
    _scripts: cython.const[cython.uchar][::1]
    _script_count: Index
    _move_costs: cython.const[cython.uchar][::1]
    _share_costs: cython.const[cython.uchar][::1]
    #: The script of controls, unassigned codes and U+FFFD.
    _invalid: cython.int

    def __init__(self, model: Model, language: int) -> None:
        self._scripts = model.arrays["scripts"]
        self._move_costs = model.row("script_costs", language)
        self._share_costs = model.row("character_costs", language)
        self._script_count = round(len(self._move_costs) ** 0.5)
        self._invalid = self._scripts[0xFFFD]

    def cost(self, text: str) -> cython.int:
        """The cost of all but the first character, which is only context."""
        total: cython.int = 0
        at: Index
        for at in range(1, len(text)):
            total += self._after(_unit(text[at - 1]), _unit(text[at]))
        return total

    def unicode_cost(self, text: str) -> cython.int:
        """`cost`, for an encoding that can hold any script."""
        total: cython.int = 0
        block: cython.int = -1
        at: Index
        for at in range(1, len(text)):
            before: cython.int = _unit(text[at - 1])
            unit: cython.int = _unit(text[at])
            cost: cython.int = self._after(before, unit)
            if text[at] >= "\U00030000":
                # Those planes are all but empty, though the model knows them only as surrogates.
                cost = 2 * _ANY_CHARACTER
            elif unit >= 32 and self._scripts[unit] != self._invalid:
                is_neighbour: cython.bint = unit >> 7 == block or max(before, unit) < 128
                cost = min(cost, _NEIGHBOUR if is_neighbour else _ANY_CHARACTER)
                if 128 <= unit < _FIRST_IDEOGRAPH:
                    block = unit >> 7
            total += cost
        return total

    def least_utf16_cost(self, data: bytes) -> cython.int:
        """`cost` for bytes as UTF-16, in the better byte order, with no cost for the first move."""
        little: cython.int = 0
        big: cython.int = 0
        at: Index
        for at in range(0, len(data) - 1, 2):
            last: Index = max(at - 2, 0)
            little += self._after(data[last] | data[last + 1] << 8, data[at] | data[at + 1] << 8)
            big += self._after(data[last] << 8 | data[last + 1], data[at] << 8 | data[at + 1])
        return min(little, big)

    def all_costs(self, units: cython.const[cython.ushort][::1]) -> bytes:
        """What each of these characters costs at the start of a word."""
        costs = bytearray(len(units))
        at: Index
        for at in range(len(units)):
            costs[at] = min(self._after(32, units[at]), cython.cast(cython.int, MAX_COST))
        return bytes(costs)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _after(self, before: Index, unit: Index) -> cython.int:
        move: Index = self._scripts[before] * self._script_count + self._scripts[unit]
        return self._move_costs[move] + self._share_costs[unit]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _unit(character: cython.Py_UCS4) -> cython.int:
    """The character's first UTF-16 unit."""
    code: cython.int = ord(character)
    return code if code < 0x10000 else 0xD7C0 + (code >> 10)


@cache
def distribution(language: str = ANY_LANGUAGE) -> CharacterDistribution:
    model = load()
    return CharacterDistribution(model, model.character_languages.index(language))
