"""A sample's cost under every hypothesis, on one scale of integers.

Byte pairs are scored under all of them. The slower methods then correct the costs of those that
could still win, which is all that the prior is used for here.
"""

import threading
import warnings
from array import array
from functools import cache
from math import log

from stream_detect._layout.scanning import count_high
from stream_detect._model import parameters
from stream_detect._model.encoding_set import EncodingSet
from stream_detect._model.format import NEVER, UNIT
from stream_detect._model.model import Model, load
from stream_detect._probers.coding_scheme import scheme_of
from stream_detect._probers.distribution import distribution_of
from stream_detect._probers.inventory import Inventory
from stream_detect._probers.priors import RULED_OUT, Costs
from stream_detect._probers.sample import Sample
from stream_detect._probers.sequences import ascii_pair_table, pair_table
from stream_detect._probers.words import word_model

#: A hypothesis that is further behind the best than this is not worth a closer look.
_BEAM = 11 * UNIT
_CLOSE_CALL = round(parameters.CLOSE_CALL * UNIT)
_BORROWED_WORD = round(parameters.BORROWED_WORD * UNIT)
_CUT_OFF = round(parameters.CUT_OFF * UNIT)
_MALFORMED = round(parameters.MALFORMED * UNIT)
#: What a letter of an unknown alphabet, with some 66 of them, saves over a random byte.
_LETTER_SAVING = round(1.4 * UNIT)


def _damped(lag: int) -> int:
    """ASCII tells the language only so far: names stand in English comments, and text in markup."""
    full = parameters.CONTEXT_LAG * UNIT
    return lag if lag <= full else int(full * (1 + log(lag / full) / 2))


_LONGEST_LAG = 1023
_DAMPED = bytes([min(_damped(lag), 255) for lag in range(_LONGEST_LAG + 1)])


class Scorer:
    """Scratch space for one thread. Each call replaces what it held."""

    def __init__(self, model: Model) -> None:
        count, columns = model.noise + 1, len(model.arrays["ascii_hypotheses"])
        self.sample = Sample()
        #: By hypothesis: the latest sample's cost, that with its prior, and that by pairs alone.
        self.costs, self._totals = array("i", [0] * count), array("i", [0] * count)
        self._pair_sums = array("H", [0] * count)
        #: How many samples have been scored, which is what the fast path is there to keep low.
        self.samples_scored = 0
        #: By column of the ASCII table: the context's cost by pairs, its damped lag, and its cost
        #: once whole words have been looked at.
        self._context_sums = array("H", [0] * columns)
        self._context_lags = array("i", [0] * columns)
        self._context_by_words = array("i", [0] * columns)
        #: By hypothesis: what a close call adds to its cost.
        self._corrections = array("i", [0] * count)
        #: Those that are close, from the start of the array on.
        self._close = array("i", [0] * count)
        #: By multi-byte hypothesis: the sample's text, if it has been decoded.
        self._texts: list[str | None] = [None] * model.multi_byte_hypotheses

        self._model, self._words = model, word_model()
        self._pairs, self._ascii_pairs = pair_table(), ascii_pair_table()
        self._encoding_of, self._ascii_columns = model.encoding_of, model.arrays["ascii_columns"]
        self._multi_byte, self._noise = model.multi_byte_hypotheses, model.noise
        self._english = model.languages.index("en")

    def score(
        self,
        line: bytes,
        start: int,
        stop: int,
        prior: Costs,
        is_last: bool,
        memory: bytearray | None = None,
    ) -> int:
        """Take a sample of `line[start:stop]`, fill `costs`, and return the likeliest hypothesis.

        That is never UTF-8 or noise. `is_last` says that no more bytes can finish a character.
        """
        sample = self.sample
        self.samples_scored += 1
        sample.take(line, start, stop, memory)
        words = sample.words
        end = sample.end
        self._score_sequences(words, sample.context, prior)
        is_cut = sample.is_cut
        self._score_characters(words, is_cut, is_last and end == stop, prior)
        leader = self._leader()
        if self._is_close_call(leader, words):
            self._score_words(leader, words, sample.context)
            leader = self._leader()
        return leader

    def lead_over_noise(self, hypothesis: int) -> int:
        """By how much the latest sample is likelier that text than noise, priors included."""
        return self._totals[self._noise] - self._totals[hypothesis]

    def excuse(self, hypothesis: int, most: int) -> int:
        """Let the sample cost a hypothesis at most so much more than noise. Return the leader."""
        relief = self.costs[hypothesis] - self.costs[self._noise] - most
        self._add(hypothesis, -max(relief, 0))
        return self._leader()

    def allow_for_alphabets(self, leader: int) -> None:
        """Make noise stand for an encoding that we lack, whose letters are fewer than all bytes."""
        words = self.sample.words
        if len(self.sample.context) > 1:
            # Its language is unknown, so the ASCII around it says nothing for it or against it.
            lags = self._context_lags
            self.costs[self._noise] += lags[self._ascii_columns[leader]]
            self.costs[self._noise] -= lags[self._ascii_columns[self._noise]]
        self.costs[self._noise] -= _LETTER_SAVING * count_high(words, 0, len(words))

    def least_cost(self, data: bytes, prior: Costs) -> int:
        """The best prior plus pair cost for all of some bytes, to weigh one layout with another."""
        self._pairs.add_up(data, self._pair_sums)
        least = NEVER
        for hypothesis in range(self._noise):
            least = min(least, prior.values[hypothesis] + self._pair_sums[hypothesis])
        return least

    def _score_sequences(self, words: bytes, context: bytes, prior: Costs) -> None:
        costs, totals, sums, lags = self.costs, self._totals, self._pair_sums, self._context_lags
        self._pairs.add_up(words, sums)
        for hypothesis in range(len(costs)):
            costs[hypothesis] = sums[hypothesis]
        if len(context) > 1:
            sums, columns, damped = self._context_sums, self._ascii_columns, _DAMPED
            self._ascii_pairs.add_up(context, sums)
            least = NEVER
            for column in range(len(sums)):
                least = min(least, sums[column])
            for column in range(len(sums)):
                lags[column] = damped[min(sums[column] - least, _LONGEST_LAG)]
            for hypothesis in range(len(costs)):
                costs[hypothesis] += lags[columns[hypothesis]]
        priors, ruled_out, never = prior.values, RULED_OUT, NEVER
        for hypothesis in range(len(costs)):
            start = priors[hypothesis]
            totals[hypothesis] = costs[hypothesis] + (never if start >= ruled_out else start)

    def _score_characters(
        self,
        words: bytes,
        is_cut: bool,
        is_last: bool,
        prior: Costs,
    ) -> None:
        """Replace the estimates of the multi-byte hypotheses that could win, best first."""
        best = self._least_total(self._multi_byte, self._noise)
        # If one estimate proves too high, the others may be too high by as much.
        error = 0
        for hypothesis in range(self._multi_byte):
            self._texts[hypothesis] = None
        stop, text, decoded = len(words) - is_cut, "", 0
        while hypothesis := self._next_to_decode(min(best, NEVER // 2) + _BEAM + error, prior):
            scheme = scheme_of(self._encoding_of[hypothesis])
            if self._encoding_of[hypothesis] != decoded:
                text, decoded = scheme.characters(words, stop), self._encoding_of[hypothesis]
                text = text + " " if is_cut else text
            self._texts[hypothesis] = text
            cost = distribution_of(hypothesis).cost(text)
            cost += _MALFORMED * text.count("\ufffd")
            if is_cut and is_last and scheme.last_boundary(words, 0, stop) < stop:
                cost += _CUT_OFF
            error = max(error, self._pair_sums[hypothesis] - cost)
            self._add(hypothesis, cost - self._pair_sums[hypothesis])
            best = min(best, self._totals[hypothesis])

    def _next_to_decode(self, bound: int, prior: Costs) -> int:
        """The best estimate within the bound, or 0. The stream's leader is always decoded."""
        found = 0
        for hypothesis in range(1, self._multi_byte):
            total = self._totals[hypothesis]
            is_due = total <= bound or prior.values[hypothesis] <= 0
            is_better = not found or total < self._totals[found]
            if is_due and is_better and self._texts[hypothesis] is None:
                found = hypothesis
        return found

    def _is_close_call(self, leader: int, words: bytes) -> bool:
        """Whether an encoding that gives other text is close behind."""
        bound = self._totals[leader] + _CLOSE_CALL
        cleared = self._encoding_of[leader]
        alike: EncodingSet | None = None
        totals = self._totals
        for hypothesis in range(1, self._noise):
            if totals[hypothesis] <= bound and self._encoding_of[hypothesis] != cleared:
                cleared = self._encoding_of[hypothesis]
                alike = alike or Inventory(self._model, words).alike(self._encoding_of[leader])
                if not alike.has(cleared):
                    return True
        return False

    def _score_words(self, leader: int, words: bytes, context: bytes) -> None:
        bound = self._totals[leader] + _BEAM
        close, count = self._close, 0
        for hypothesis in range(1, self._noise):
            close[count] = hypothesis
            count += self._totals[hypothesis] <= bound
        for index in range(count):
            hypothesis = close[index]
            if hypothesis >= self._multi_byte:
                self._corrections[hypothesis] = self._words.correction(hypothesis, words)
            else:
                text = self._texts[hypothesis] or ""
                self._corrections[hypothesis] = self._words.cjk_correction(hypothesis, text)
        if len(context) > 1:
            self._correct_context(count, context)
        least = NEVER
        loss = 0
        for index in range(count):
            hypothesis = close[index]
            if self._totals[hypothesis] + self._corrections[hypothesis] < least:
                least = self._totals[hypothesis] + self._corrections[hypothesis]
                loss = max(self._corrections[hypothesis], 0)
        # The hypotheses that were not looked at again must not gain by that.
        for index in range(count):
            self._add(close[index], self._corrections[close[index]] - loss)

    def _correct_context(self, count: int, context: bytes) -> None:
        close, by_words = self._close, self._context_by_words
        least = NEVER
        for column in range(len(by_words)):
            by_words[column] = NEVER
        # The multi-byte hypotheses have no lexicon, and take ASCII for English, as noise does.
        english = self._english
        for index in range(-1, count):
            hypothesis = close[index] if index >= 0 else english
            column = self._ascii_columns[hypothesis]
            if by_words[column] == NEVER:
                speller = english if hypothesis < self._multi_byte else hypothesis
                by_words[column] = self._context_sums[column] + self._words.correction(
                    speller, context
                )
                least = min(least, by_words[column])
        borrowed = by_words[self._ascii_columns[english]]
        borrowed += _BORROWED_WORD * (context.count(32) - 1)
        for index in range(count):
            hypothesis = close[index]
            column = self._ascii_columns[hypothesis]
            lag = _DAMPED[min(min(by_words[column], borrowed) - least, _LONGEST_LAG)]
            self._corrections[hypothesis] += lag - self._context_lags[column]

    def _add(self, hypothesis: int, cost: int) -> None:
        self.costs[hypothesis] += cost
        self._totals[hypothesis] += cost

    def _least_total(self, start: int, stop: int) -> int:
        totals = self._totals
        least = 2 * NEVER
        for hypothesis in range(start, stop):
            least = min(least, totals[hypothesis])
        return least

    def _leader(self) -> int:
        least = self._least_total(1, self._noise)
        leader = 1
        while self._totals[leader] != least:
            leader += 1
        return leader


_local = threading.local()


def scorer() -> Scorer:
    """This thread's."""
    try:
        found: Scorer = _local.scorer
    except AttributeError:
        found = _local.scorer = Scorer(load())
    return found


@cache
def warn_if_uncompiled() -> None:
    if __file__.endswith(".py"):
        warnings.warn(
            "stream-detect was installed without a C compiler, so it reads text very "
            "slowly; install a compiler and Python's headers, and then reinstall it with pip's "
            "--force-reinstall and --no-cache-dir",
            RuntimeWarning,
            stacklevel=2,
        )
