"""A table from hashes to bonuses that stores no keys: an XOR filter (Graf and Lemire).

A known hash's three slots XOR to its check bits and its bonus; any other hash fails the check.
"""

from functools import cache

import numpy as np

from stream_detect._model.format import BONUS_LEVELS, BONUS_STEP, Array

_MIXERS = np.array(
    [[0x9E3779B97F4A7C15], [0xD1B54A32D192ED03], [0xAEF17502108EF2D9], [0xDB4F0B9175AE2165]],
    np.uint64,
)
_CHECK_BITS = 16
#: Indexed by what a hash's slots XOR to, clipped: anything large is one that we do not know.
_BONUSES = np.append(np.arange(1, BONUS_LEVELS + 1) * BONUS_STEP, 0)


@cache
def _shifts_and_offsets(size: int) -> tuple[Array, Array]:
    bits = (size // 3).bit_length() - 1
    return np.array([[64 - bits]] * 3 + [[64 - _CHECK_BITS]], np.uint64), np.c_[0:3] << bits


def lexicon_probes(hashes: Array, size: int) -> tuple[Array, Array]:
    """For each hash, a slot in each third of the table, and its check bits."""
    shifts, offsets = _shifts_and_offsets(size)
    mixed = (hashes.view(np.uint64) * _MIXERS >> shifts).view(np.int64)
    return mixed[:3] + offsets, mixed[3]


def bonuses(lexicon: Array, hashes: Array) -> Array:
    slots, checks = lexicon_probes(hashes, len(lexicon))
    found: Array = np.bitwise_xor.reduce(lexicon.take(slots)) ^ checks
    earned: Array = _BONUSES.take(found, mode="clip")
    return earned
