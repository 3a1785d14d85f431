"""A second look at close calls: letter triples and a lexicon, a word at a time."""

import numpy as np

from stream_detect._model import lexicon
from stream_detect._model.format import UNIT, Array, Arrays
from stream_detect._tuning import BORROWED_WORD

_SEPARATORS = bytes(byte < 128 and not chr(byte).isalpha() and byte != 39 for byte in range(256))


class Words:
    def __init__(self, arrays: Arrays, english: int) -> None:
        self._symbols = arrays.symbols.astype(np.intp)
        self._keys = arrays.symbol_keys
        self._triple_costs = arrays.triple_costs
        self._lexicon = arrays.lexicon
        self._english = np.array([english])

    def costs(
        self, sample: bytes, pair_costs: Array, hypotheses: Array
    ) -> tuple[Array, Array, Array]:
        """Where each word starts, and its cost under each hypothesis, by pairs and as a word.

        `sample` starts with a space. A last row has the costs in English.
        """
        rows = np.concatenate((hypotheses, self._english))
        data = np.frombuffer(b" " + sample, np.uint8)
        keys = self._keys.take(self._symbols.take(rows, 0).take(data, 1), 1)
        starts = np.frombuffer(sample.translate(_SEPARATORS), np.bool_)[:-1].nonzero()[0]

        triples = self._triple_costs.take(keys[0, :, :-2] + keys[1, :, 1:-1] + keys[2, :, 2:])
        hashes = np.add.reduceat(keys[3, :, 1:-1] * keys[4, :, 2:], starts, 1)
        bonuses = lexicon.bonuses(self._lexicon, hashes.ravel()).reshape(hashes.shape)

        before = np.add.reduceat(pair_costs.take(rows, 1).T, starts, 1, np.int64)
        after = before + np.add.reduceat(triples, starts, 1, np.int64) - bonuses
        # Only an ASCII word reads the same in English as in every other hypothesis.
        is_ascii = np.maximum.reduceat(data[2:], starts) < 128
        np.minimum(after, after[-1] + BORROWED_WORD * UNIT, out=after, where=is_ascii)
        return starts, before, after
