"""Which source wrote a legacy line: one that the stream has shown, or a new one.

Nearly every line fits one known source, by the cheap check. The others are scored under all the
hypotheses, each starting from the price of its being this line's encoding. A new source is dear,
so one odd line overturns nothing; but what such lines say in its favour adds up.
"""

import re
from functools import lru_cache
from math import exp, log
from typing import NamedTuple

import numpy as np

from stream_detect import _tuning
from stream_detect._decoding.cheap_check import cheap_check
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.source import Source, declared_reading
from stream_detect._decoding.sources import Sources
from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._model.pairs import NOISE
from stream_detect._probers.fresh import new_statistics
from stream_detect._probers.priors import RULED_OUT
from stream_detect._probers.repeats import without_echoes
from stream_detect._probers.statistics import Statistics
from stream_detect._probers.utf8 import high_bytes, without_context

#: UTF-8 is the first record, and the model's first hypothesis.
_UTF8 = 0
_HIGH_WORDS = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*+")
_REMEMBERED_LINES = 64
_TINY = 1e-9


@lru_cache(maxsize=128)
def _new_source_priors(settings: Settings, has_others: bool) -> Array:
    """The prior of each hypothesis as a new source, against that of the commonest."""
    totals = new_statistics(settings, False).totals
    priors: Array = totals - totals[_UTF8 + 1 :].min()
    if has_others:
        # A declaration names one writer's encoding, and says little against another's.
        plain = _new_source_priors(settings._replace(header=None, declaration=None), False)
        priors = (np.minimum(priors, plain) * _tuning.NEW_SOURCE_PRIOR_FACTOR).astype(np.int64)
    priors[_UTF8] = RULED_OUT
    return priors


class Choice(NamedTuple):
    source: Source
    #: The probability that no new source would read the line better.
    confidence: float = 1.0


class Classifier:
    def __init__(self, stream: Stream, sources: Sources) -> None:
        self._stream, self.sources = stream, sources
        #: For each hypothesis, what lines that fitted it better than any source have said for it.
        self._case: Array | int = 0
        #: Repetition is no new evidence. By the words of a line that was scored: the choice for
        #: it, and how often it has come since.
        self._choices: dict[bytes, tuple[Choice, int]] = {}

    def choose(self, evidence: bytes) -> Choice:
        sources = self.sources
        if not sources.all:
            return Choice(self._first_source(evidence))
        likeliest, is_clear = self._cheap_choice(evidence)
        # A lone source that is still weighing its evidence may yet come to any encoding.
        is_open = bool(likeliest.held) and len(sources.all) == 1 and not self._stream.mixed
        if is_clear or is_open:
            return Choice(likeliest)
        words = b" ".join(_HIGH_WORDS.findall(evidence[: _tuning.BLOCK_BYTES]))
        choice, repeats = self._choices.get(words, (None, 0))
        if choice and repeats != _tuning.INSISTENT_REPEATS and choice.source in sources.all:
            sources.note_false_alarm()
        elif sources.may_score():
            choice = self._scored_choice(evidence, is_insistent=choice is not None)
            if choice.source is likeliest and likeliest.is_trusted and not sources.is_contested:
                sources.note_false_alarm()
        else:
            return Choice(likeliest, _tuning.LIKELY_PROBABILITY)
        if len(self._choices) > _REMEMBERED_LINES:
            self._choices.clear()
        if choice.source.is_settled:
            self._choices[words] = choice, repeats + 1
        return choice

    def prefers_utf8(self, valid: bytes, legacy_prior: int) -> bool:
        """Whether valid UTF-8 is likelier meant as that than as legacy text."""
        self._stream.spend(_tuning.LINE_EFFORT)
        if not self.sources.may_score():
            return legacy_prior > _tuning.LEGACY_AFTER_LEGACY
        new_price = _tuning.NEW_SOURCE if self.sources.all else 0
        start = self._any_source(new_price) + legacy_prior * UNIT
        start[_UTF8] = load().priors[_UTF8]
        return self._scored(without_context(valid), start).readings[0].record == _UTF8

    def lead_over_noise(self, evidence: bytes) -> float:
        """By how many nats the high bytes are likelier legacy text than random."""
        model, sample = load(), b" " + evidence[: _tuning.BLOCK_BYTES]
        is_high = np.frombuffer(sample, np.int8) < 0
        sums = model.pairs.rows(sample)[is_high[:-1] | is_high[1:]].sum(axis=0, dtype=np.int64)
        return float(sums[NOISE] - (self._legacy_priors(sample, 0) + sums[:NOISE]).min()) / UNIT

    def legacy_costs(
        self, line: bytes, parts: list[tuple[int, int]], limits: list[float]
    ) -> tuple[float, list[float]]:
        """In nats, the prior of the best legacy hypothesis and what each part costs under it.

        A part that costs more than its limit is taken to be something else.
        """
        rows = load().pairs.rows(b" " + line + b" ")
        sums = [np.add.reduce(rows[start : end + 1], 0, np.int32) for start, end in parts]
        costs = np.array(sums)[:, :NOISE]
        priors = self._legacy_priors(line, _tuning.NEW_SOURCE_IN_LINE * bool(self.sources.active))
        capped = np.minimum(costs, np.array(limits)[:, None] * UNIT)
        best = (priors + capped.sum(0)).argmin()
        return priors.item(best) / UNIT, (costs[:, best] / UNIT).tolist()

    def _first_source(self, evidence: bytes) -> Source:
        """A declared encoding that fits a long first line well is believed without scoring."""
        source, declared = self.sources.add(), declared_reading(self._stream.settings)
        if declared and len(high_bytes(evidence)) >= _tuning.BEARING_OUT_BYTES:
            (excess,) = cheap_check((declared.languages,), 0).excesses(b" " + evidence)
            if excess < -_tuning.BEARING_OUT * UNIT:
                source.presume(declared, evidence)
        return source

    def _cheap_choice(self, evidence: bytes) -> tuple[Source, bool]:
        """The source that fits best, and whether it fits and all its close rivals read alike."""
        sources = self.sources
        if not sources.check:
            return sources.latest or sources.all[-1], False
        excesses = sources.check.excesses(b" " + evidence)
        least = min(excesses)
        best = sources.active[excesses.index(least)]
        close = least + _tuning.FIT_MARGIN * UNIT
        rivals = [sources.active[at] for at, excess in enumerate(excesses) if excess < close]
        tolerance = _tuning.CLEAR_LEAD_SLACK if sources.leniency and len(excesses) > 1 else 0
        if least > tolerance * UNIT or not all(rival.is_trusted for rival in rivals):
            return best, False
        return best, len({rival.reader.read(evidence, True) for rival in rivals}) == 1

    def _scored_choice(self, evidence: bytes, is_insistent: bool) -> Choice:
        """A line that keeps coming back is no odd one, so a new source for it is cheaper."""
        model, sources, mixed = load(), self.sources, self._stream.mixed
        decay = _tuning.CASE_DECAY * UNIT * sources.update_shares()
        self._case = np.maximum(self._case - decay, 0)
        lines = max(source.lines * source.is_settled for source in sources.all)
        price = min(_tuning.NEW_SOURCE + lines, _tuning.NEW_SOURCE_AT_MOST[mixed])
        price = _tuning.INSISTENT_PRICE if is_insistent and not mixed else price
        offers = [source.leads() + self._price_of(source, price) for source in sources.all]
        newcomer = self._newcomer() + price * UNIT - self._case
        start = np.minimum.reduce([*offers, newcomer])
        scored = self._scored(evidence, start)

        costs = scored.totals - start
        totals = [int((offer + costs).min()) for offer in offers]
        known = sources.all[totals.index(min(totals))]
        hypothesis = int((known.leads() + costs).argmin())
        # A line that fits nothing is odd, whichever encoding it fits least badly.
        noise = RULED_OUT if mixed else scored.noise - self._no_evidence().noise
        telling = noise - _tuning.TELLING_LINE * UNIT
        to_beat = min(*totals, telling if is_insistent else noise + _tuning.ODD_LINE * UNIT)
        lead = (to_beat - int((newcomer + costs).min())) / UNIT

        text = scored.text(known.statistics.record(), model)
        if scored.text(model.records[int(costs.argmin())], model) != text:
            gain = min(int(costs[hypothesis]), telling) - costs
            self._case = np.maximum(self._case + gain // _tuning.CASE_DIVISOR, 0)
        elif known.is_settled and costs[hypothesis] == costs.min():
            known.learn_language(hypothesis)
        sources.is_contested = bool((self._case - self._newcomer()).max() > _tuning.CONTEST * UNIT)
        if not mixed:
            sources.retire_rivals_of(known)

        # Tables and lists beat noise in some wrong encoding, but do not read as its language.
        is_established = not mixed and lines >= _tuning.ESTABLISHED_LINES
        may_be_table = is_established and scored.is_valid(known.statistics.record())
        if lead > 0 and not scored.is_noise() and not (may_be_table and not scored.fits_well()):
            alike = (source for source in (known, *sources.all) if source.reads_like(scored))
            return Choice(next(alike, None) or self._new_source())
        if scored.text(model.records[hypothesis], model) != text:
            # It is the known source's, but in an encoding that has so far read the same.
            known.reopen()
        return Choice(known, 1 / (1 + exp(min(lead, 0))))

    def _new_source(self) -> Source:
        self._case = 0
        self._choices.clear()
        return self.sources.add()

    def _price_of(self, source: Source, new_price: int) -> int:
        """Of going to a known source. One that has written little still pays for being new."""
        top = max(self.sources.all, key=lambda other: other.share)
        rarity = min(log((top.share + _TINY) / (source.share + _TINY)), _tuning.RARE_SOURCE)
        is_newcomer = source.lines < top.lines and not self._stream.mixed
        return round(UNIT * (rarity + is_newcomer * new_price * 0.5**source.lines))

    def _newcomer(self) -> Array:
        return _new_source_priors(self._stream.settings, bool(self.sources.all))

    def _any_source(self, new_price: int) -> Array:
        offers = [source.leads() for source in self.sources.all]
        start: Array = np.minimum.reduce([self._newcomer() + new_price * UNIT, *offers])
        return start

    def _legacy_priors(self, sample: bytes, new_price: int) -> Array:
        priors = self._any_source(new_price)
        priors[_UTF8] = RULED_OUT
        if len(high_bytes(sample)) == 1 and not self.sources.has_multi_byte():
            priors[: load().multi_byte] = RULED_OUT
        return priors

    def _no_evidence(self) -> Statistics:
        return new_statistics(self._stream.settings, False)

    def _scored(self, evidence: bytes, start: Array) -> Statistics:
        sample = without_echoes(evidence[: _tuning.BLOCK_BYTES])
        return self._no_evidence().starting_at(start).extended(sample)
