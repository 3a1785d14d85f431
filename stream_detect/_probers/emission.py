# cython: wraparound=False
"""A sample's cost under every hypothesis, on one scale of integers.

Byte pairs are scored under all of them. The slower methods then correct the costs of those that
could still win, which is all that the prior is used for here.
"""

import threading
import warnings
from array import array
from functools import cache
from math import log

import cython
from cython import Py_ssize_t as Index

from stream_detect._layout.scanning import count_high
from stream_detect._model import Model, load, parameters
from stream_detect._model.format import UNIT
from stream_detect._probers.coding_scheme import coding_schemes
from stream_detect._probers.distribution import distribution
from stream_detect._probers.inventory import Inventory
from stream_detect._probers.priors import RULED_OUT
from stream_detect._probers.sample import Sample
from stream_detect._probers.sequences import ascii_pair_table, pair_table
from stream_detect._probers.words import word_model

#: A hypothesis that is further behind the best than this is not worth a closer look.
_BEAM = cython.declare(cython.int, 11 * UNIT)
_CLOSE_CALL = cython.declare(cython.int, round(parameters.CLOSE_CALL * UNIT))
_CUT_OFF = cython.declare(cython.int, round(parameters.CUT_OFF * UNIT))
_MALFORMED = cython.declare(cython.int, round(parameters.MALFORMED * UNIT))
#: What a letter of an unknown alphabet, with some 66 of them, saves over a random byte.
_LETTER_SAVING = cython.declare(cython.int, round(1.4 * UNIT))
_RULED_OUT = cython.declare(cython.int, RULED_OUT)
_NEVER = cython.declare(cython.int, 1 << 24)


def _damped(lag: int) -> int:
    """ASCII tells the language only so far: names stand in English comments, and text in markup."""
    full = parameters.CONTEXT_LAG * UNIT
    return lag if lag <= full else int(full * (1 + log(lag / full) / 2))


_DAMPED = cython.declare(bytes, bytes([min(_damped(lag), 255) for lag in range(1024)]))


@cython.final
@cython.cclass
class Scorer:
    """Scratch space for one thread. Each call replaces what it held."""

    sample = cython.declare(object, visibility="readonly")
    #: By hypothesis: the latest sample's cost.
    costs = cython.declare(object, visibility="readonly")
    #: How many samples have been scored, which is what the fast path is there to keep low.
    samples_scored = cython.declare(cython.longlong, visibility="readonly")

    _costs: cython.int[::1]
    #: By hypothesis: its prior plus its cost.
    _totals: cython.int[::1]
    _pair_sums: cython.ushort[::1]
    #: By column of the ASCII table: the context's cost by pairs, its damped lag, and the same two
    #: once whole words have been looked at.
    _context_sums: cython.ushort[::1]
    _context_lags: cython.int[::1]
    _context_by_words: cython.int[::1]
    #: By hypothesis: what a close call adds to its cost.
    _corrections: cython.int[::1]
    #: By multi-byte hypothesis: the sample's text, if it has been decoded.
    _texts: list[str | None]
    #: The same memory as objects, to hand to other modules.
    _pair_sum_array: object
    _context_sum_array: object

    _encoding_of: bytes
    _ascii_columns: cython.const[cython.ushort][::1]
    _multi_byte: Index
    _noise: Index
    _languages: list[int]
    _distributions: list[object]

    def __init__(self, model: Model) -> None:
        count, columns = model.noise + 1, len(model.arrays["ascii_hypotheses"])
        self.sample, self.samples_scored = Sample(), 0
        self._costs = self.costs = array("i", [0] * count)
        self._totals, self._corrections = array("i", [0] * count), array("i", [0] * count)
        self._pair_sums = self._pair_sum_array = array("H", [0] * count)
        self._context_sums = self._context_sum_array = array("H", [0] * columns)
        self._context_lags = array("i", [0] * columns)
        self._context_by_words = array("i", [0] * columns)
        self._encoding_of, self._ascii_columns = model.encoding_of, model.arrays["ascii_columns"]
        self._multi_byte, self._noise = model.multi_byte_hypotheses, model.noise
        languages = model.languages[: self._multi_byte]
        self._languages = list(map(model.character_languages.index, languages))
        self._distributions = list(map(distribution, languages))

    def score(
        self,
        line: bytes,
        start: Index,
        stop: Index,
        prior: cython.const[cython.short][::1],
        is_last: cython.bint,
    ) -> Index:
        """Take a sample of `line[start:stop]`, fill `costs`, and return the likeliest hypothesis.

        That is never UTF-8 or noise. `is_last` says that no more bytes can finish a character.
        """
        sample = self.sample
        self.samples_scored += 1
        sample.take(line, start, stop)
        words: bytes = sample.words
        end: Index = sample.end
        self._score_sequences(words, sample.context, prior)
        is_cut: cython.bint = sample.is_cut
        self._score_characters(words, is_cut, is_last and end == stop, prior)
        leader: Index = self._leader()
        if self._is_close_call(leader, words):
            self._score_words(leader, words, sample.context)
            leader = self._leader()
        return leader

    def lead_over_noise(self, hypothesis: Index) -> cython.int:
        """By how much the latest sample is likelier that text than noise, priors included."""
        return self._totals[self._noise] - self._totals[hypothesis]

    def excuse(self, hypothesis: Index, most: cython.int) -> Index:
        """Let the sample cost a hypothesis at most so much more than noise. Return the leader."""
        relief: cython.int = self._costs[hypothesis] - self._costs[self._noise] - most
        self._add(hypothesis, -max(relief, 0))
        return self._leader()

    def allow_for_alphabets(self, leader: Index) -> None:
        """Make noise stand for an encoding that we lack, whose letters are fewer than all bytes."""
        words: bytes = self.sample.words
        if len(self.sample.context) > 1:
            # Its language is unknown, so the ASCII around it says nothing for it or against it.
            lags: cython.int[::1] = self._context_lags
            self._costs[self._noise] += lags[self._ascii_columns[leader]]
            self._costs[self._noise] -= lags[self._ascii_columns[self._noise]]
        self._costs[self._noise] -= _LETTER_SAVING * count_high(words, 0, len(words))

    def least_cost(self, data: bytes, prior: cython.const[cython.short][::1]) -> cython.int:
        """The best prior plus pair cost for all of some bytes, to weigh one layout with another."""
        pair_table().add_up(data, self._pair_sum_array)
        least: cython.int = _NEVER
        hypothesis: Index
        for hypothesis in range(self._noise):
            least = min(least, prior[hypothesis] + self._pair_sums[hypothesis])
        return least

    @cython.cfunc
    def _score_sequences(
        self, words: bytes, context: bytes, prior: cython.const[cython.short][::1]
    ) -> cython.void:
        costs: cython.int[::1] = self._costs
        totals: cython.int[::1] = self._totals
        sums: cython.ushort[::1] = self._pair_sums
        hypothesis: Index
        column: Index
        pair_table().add_up(words, self._pair_sum_array)
        for hypothesis in range(len(costs)):
            costs[hypothesis] = sums[hypothesis]
        if len(context) > 1:
            ascii_pair_table().add_up(context, self._context_sum_array)
            least: cython.int = _NEVER
            for column in range(len(self._context_sums)):
                least = min(least, self._context_sums[column])
            for column in range(len(self._context_sums)):
                self._context_lags[column] = _damped_lag(self._context_sums[column] - least)
            for hypothesis in range(len(costs)):
                costs[hypothesis] += self._context_lags[self._ascii_columns[hypothesis]]
        ruled_out: cython.int = _RULED_OUT
        never: cython.int = _NEVER
        for hypothesis in range(len(costs)):
            start: cython.int = prior[hypothesis]
            totals[hypothesis] = costs[hypothesis] + (never if start >= ruled_out else start)

    @cython.cfunc
    def _score_characters(
        self,
        words: bytes,
        is_cut: cython.bint,
        is_last: cython.bint,
        prior: cython.const[cython.short][::1],
    ) -> cython.void:
        """Replace the estimates of the multi-byte hypotheses that could win, best first."""
        best: cython.int = self._least_total(self._multi_byte, self._noise)
        # If one estimate proves too high, the others may be too high by as much.
        error: cython.int = 0
        self._texts = [None] * self._multi_byte
        stop: Index = len(words) - is_cut
        while hypothesis := self._next_to_decode(min(best, _NEVER // 2) + _BEAM + error, prior):
            scheme = coding_schemes()[self._encoding_of[hypothesis]]
            text: str = scheme.characters(words, stop)
            self._texts[hypothesis] = text = text + " " if is_cut else text
            cost: cython.int = self._distributions[hypothesis].cost(text)
            cost += _MALFORMED * text.count("\ufffd")
            if is_cut and is_last and scheme.last_boundary(words, 0, stop) < stop:
                cost += _CUT_OFF
            error = max(error, self._pair_sums[hypothesis] - cost)
            self._add(hypothesis, cost - self._pair_sums[hypothesis])
            best = min(best, self._totals[hypothesis])

    @cython.cfunc
    def _next_to_decode(self, bound: cython.int, prior: cython.const[cython.short][::1]) -> Index:
        """The best estimate within the bound, or 0. The stream's leader is always decoded."""
        found: Index = 0
        hypothesis: Index
        for hypothesis in range(1, self._multi_byte):
            total: cython.int = self._totals[hypothesis]
            is_due: cython.bint = total <= bound or prior[hypothesis] <= 0
            is_better: cython.bint = not found or total < self._totals[found]
            if is_due and is_better and self._texts[hypothesis] is None:
                found = hypothesis
        return found

    @cython.cfunc
    def _is_close_call(self, leader: Index, words: bytes) -> cython.bint:
        """Whether an encoding that gives other text is close behind."""
        bound: cython.int = self._totals[leader] + _CLOSE_CALL
        cleared: Index = self._encoding_of[leader]
        alike = None
        hypothesis: Index
        for hypothesis in range(1, self._noise):
            if self._totals[hypothesis] <= bound and self._encoding_of[hypothesis] != cleared:
                cleared = self._encoding_of[hypothesis]
                alike = alike or Inventory(words).alike(self._encoding_of[leader])
                if cleared not in alike:
                    return True
        return False

    @cython.cfunc
    def _score_words(self, leader: Index, words: bytes, context: bytes) -> cython.void:
        bound: cython.int = self._totals[leader] + _BEAM
        close = [h for h in range(1, self._noise) if self._totals[h] <= bound]
        model = word_model()
        hypothesis: Index
        for hypothesis in close:
            if hypothesis >= self._multi_byte:
                self._corrections[hypothesis] = model.correction(hypothesis, words)
            else:
                language, text = self._languages[hypothesis], self._texts[hypothesis] or ""
                self._corrections[hypothesis] = model.cjk_correction(language, text)
        if len(context) > 1:
            self._correct_context(close, context)
        least: cython.int = _NEVER
        loss: cython.int = 0
        for hypothesis in close:
            if self._totals[hypothesis] + self._corrections[hypothesis] < least:
                least = self._totals[hypothesis] + self._corrections[hypothesis]
                loss = max(self._corrections[hypothesis], 0)
        # The hypotheses that were not looked at again must not gain by that.
        for hypothesis in close:
            self._add(hypothesis, self._corrections[hypothesis] - loss)

    @cython.cfunc
    def _correct_context(self, close: list[int], context: bytes) -> cython.void:
        by_words: cython.int[::1] = self._context_by_words
        model = word_model()
        least: cython.int = _NEVER
        column: Index
        hypothesis: Index
        for column in range(len(by_words)):
            by_words[column] = _NEVER
        # The multi-byte hypotheses have no lexicon, and take ASCII for English, as noise does.
        english: Index = load().languages.index("en")
        for hypothesis in [english, *close]:
            column = self._ascii_columns[hypothesis]
            if by_words[column] == _NEVER:
                speller: Index = english if hypothesis < self._multi_byte else hypothesis
                by_words[column] = self._context_sums[column] + model.correction(speller, context)
                least = min(least, by_words[column])
        borrowed: cython.int = by_words[self._ascii_columns[english]]
        borrowed += round(parameters.BORROWED_WORD * UNIT) * (context.count(32) - 1)
        for hypothesis in close:
            column = self._ascii_columns[hypothesis]
            lag: cython.int = _damped_lag(min(by_words[column], borrowed) - least)
            self._corrections[hypothesis] += lag - self._context_lags[column]

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _add(self, hypothesis: Index, cost: cython.int) -> cython.void:
        self._costs[hypothesis] += cost
        self._totals[hypothesis] += cost

    @cython.cfunc
    @cython.exceptval(check=False)
    def _least_total(self, start: Index, stop: Index) -> cython.int:
        totals: cython.int[::1] = self._totals
        least: cython.int = 2 * _NEVER
        hypothesis: Index
        for hypothesis in range(start, stop):
            least = min(least, totals[hypothesis])
        return least

    @cython.cfunc
    @cython.exceptval(check=False)
    def _leader(self) -> Index:
        least: cython.int = self._least_total(1, self._noise)
        leader: Index = 1
        while self._totals[leader] != least:
            leader += 1
        return leader


@cython.cfunc
@cython.inline
def _damped_lag(lag: Index) -> cython.int:
    return _DAMPED[min(lag, len(_DAMPED) - 1)]


_local = threading.local()


def scorer() -> Scorer:
    """This thread's."""
    try:
        return _local.scorer
    except AttributeError:
        _local.scorer = Scorer(load())
        return _local.scorer


@cache
def warn_if_uncompiled() -> None:
    if not cython.compiled:
        warnings.warn(
            "stream-detect was installed without a C compiler, so it reads legacy text some "
            "twenty times more slowly; install a compiler and Python's headers, and reinstall it",
            RuntimeWarning,
            stacklevel=2,
        )
