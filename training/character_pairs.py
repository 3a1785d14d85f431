"""Which CJK letters follow which, and which begin and end a word."""

import numpy as np

from stream_detect._model.format import BONUS_LEVELS, BONUS_STEP, UNIT
from training import kinds
from training.characters import Characters
from training.kinds import IDS

IS_LETTER = np.isin(IDS, kinds.ids(*kinds.CJK_SCRIPTS))

#: Counts are raised to this power, as those of words in an alphabet are.
_DAMPING = 0.7
#: Witten-Bell's weight on single characters, and the least share that they keep.
_SMOOTHING = 5.0
_LEAST_BACK_OFF = 0.2


def learn(
    lines: list[tuple[str, float]], characters: Characters, language: int
) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The nats that an unknown pair adds after each letter, and each pair's hash, level and worth.

    All that is not a letter counts as unit 0.
    """
    units = [kinds.units(f" {text}") for text, _ in lines]
    weights = np.repeat([count**_DAMPING for _, count in lines], list(map(len, units)))
    row = np.concatenate(units).astype(np.int64)
    row *= IS_LETTER[row]
    pairs, places = np.unique(row[:-1] << 16 | row[1:], return_inverse=True)
    pairs, counts = pairs[1:], np.bincount(places, weights[:-1])[1:]
    before, after = pairs >> 16, pairs & 0xFFFF

    totals = np.bincount(before, counts, len(IDS))
    novelty = _SMOOTHING * np.bincount(before, np.minimum(counts, 1), len(IDS)) + 1
    back_off = np.maximum(novelty / (totals + novelty), _LEAST_BACK_OFF)
    # What the model of single characters expects, given that a letter is on one side at least.
    to_letters = characters.moves[:, kinds.ids(*kinds.CJK_SCRIPTS)].sum(axis=1)
    moves = characters.moves.copy()
    moves[:, 0] = 1 - to_letters
    moves[0] = characters.moves[32] / to_letters[32]
    expected = moves[IDS[before], IDS[after]] * characters.within[after]
    ratios = counts / totals[before] / expected
    bonuses = np.log1p((1 / back_off[before] - 1) * ratios)
    levels = np.minimum(np.rint(bonuses * UNIT / BONUS_STEP), BONUS_LEVELS).astype(np.int64)
    hashes = pair_hashes(before, after, language)
    return -np.log(back_off), (hashes, levels, levels * counts / counts.sum())


def pair_hashes(before: np.ndarray, after: np.ndarray, language: int) -> np.ndarray:
    """For pairs of UTF-16 units, as `WordModel.cjk_correction` works them out."""
    pairs = before << 16 | after | language << 32
    return pairs * (pairs >> 7 | 1) + pairs
