"""Which source wrote a legacy line: one that the stream has shown, or a new one.

Nearly every line fits one known source, by the cheap check. The others are scored under all the
hypotheses, each starting from the price of its being this line's encoding. A new source is dear,
so one odd line overturns nothing; but what such lines say in its favour adds up.
"""

import re
from functools import lru_cache
from math import exp, log

import numpy as np

from stream_detect import _tuning
from stream_detect._decoding.cheap_check import CheapCheck, cheap_check
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.ration import Ration
from stream_detect._decoding.sources import Source, declared_reading
from stream_detect._encodings.readers import reader_for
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
_NEVER = 1 << 62
_HIGH_WORDS = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*+")
_REMEMBERED_LINES = 64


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


class Classifier:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._sources: list[Source] = []
        #: Those that have not long been absent, in the order in which `check` numbers them.
        self.active: list[Source] = []
        #: None until one of them has settled.
        self.check: CheapCheck | None = None
        #: The source of the latest legacy line.
        self.latest: Source | None = None
        #: The offset at which `review` has something to do.
        self.review_at = self._roll_call_at = _NEVER
        self._scoring = Ration(_tuning.FULL_SCORING_BURST)
        #: When too many lines fail the cheap check for nothing, it is eased by a step.
        self._false_alarms = Ration(_tuning.FALSE_ALARM_BURST)
        self._leniency = 0
        #: Whether recent lines have made enough of a case for every line to be scored.
        self._is_contested = False
        #: For each hypothesis, what lines that fitted it better than any source have said for it.
        self._case: Array | int = 0
        #: Repetition is no new evidence, so lines that were scored keep their source.
        self._choices: dict[bytes, tuple[Source, float]] = {}

    def choose(self, evidence: bytes) -> tuple[Source, float]:
        """A line's source, and the probability that no new source would read it better."""
        if not self._sources:
            return self._first_source(evidence), 1.0
        likeliest, is_clear = self._cheap_choice(evidence)
        if is_clear:
            return likeliest, 1.0
        if likeliest.held and len(self._sources) == 1 and not self._stream.mixed:
            # Its own evidence is still being weighed, and may yet point to any encoding.
            return likeliest, 1.0
        words = b" ".join(_HIGH_WORDS.findall(evidence[: _tuning.BLOCK_BYTES]))
        if words in self._choices:
            # That is no evidence, but a log that only repeats itself should not stay slow.
            self._note_false_alarm()
            return self._choices[words]
        if not self._may_score():
            return likeliest, _tuning.LIKELY_PROBABILITY
        choice = self._scored_choice(evidence)
        if len(self._choices) == _REMEMBERED_LINES:
            self._choices.clear()
        source = choice[0]
        if source.is_settled:
            self._choices[words] = choice
        if source is likeliest and source.is_trusted and not self._is_contested:
            self._note_false_alarm()
        return choice

    def give(
        self, source: Source, end: int, evidence: bytes, is_open: bool, confidence: float = 1.0
    ) -> None:
        """The buffer up to `end` is this source's."""
        self.latest = source
        source.lines += bool(evidence)
        if source.take(end, is_open, confidence) and evidence:
            source.add_evidence(evidence)
            if not source.languages or self._may_score():
                source.weigh()
        if source not in self.active:
            self.active.append(source)
        self._update()

    def review(self, has_utf8: bool) -> None:
        """Release what has been held for too long, and stop checking for absent sources."""
        offset = self._stream.buffer.offset
        for source in self._sources:
            if source.held and offset >= source.held[0].offset + self._stream.hold_limit:
                source.release(settle=True)
        if offset >= self._roll_call_at:
            present = [source for source in self.active if source.answers_roll_call()]
            self.active = present if present or has_utf8 else self.active
            self._roll_call_at, self._leniency = _NEVER, max(self._leniency - 1, 0)
        self._update()

    def flush(self) -> None:
        self._scoring.refill()
        self.release()

    def release(self) -> None:
        if not any(source.held for source in self._sources):
            return
        for source in self._sources:
            if source.held:
                source.release(settle=False)
        self._update()

    def declare(self) -> None:
        for source in self._sources:
            source.declare(self._stream.settings)

    def admit_utf8(self) -> None:
        """The stream has shown UTF-8. So what is held is UTF-8 too, if all of it is valid."""
        for source in [source for source in self._sources if source.held]:
            if source.is_all_utf8() and (detection := self._stream.settings.utf8_answer()):
                source.read_held_as(reader_for("utf-8"), detection)
                self._forget(source)
                self._update()

    def prefers_utf8(self, valid: bytes, legacy_prior: int) -> bool:
        """Whether valid UTF-8 is likelier meant as that than as legacy text."""
        self._stream.spend(_tuning.LINE_EFFORT)
        if not self._may_score():
            return legacy_prior > _tuning.LEGACY_AFTER_LEGACY
        start = self._any_source(_tuning.NEW_SOURCE if self._sources else 0) + legacy_prior * UNIT
        start[_UTF8] = load().priors[_UTF8]
        return self._scored(without_context(valid), start).readings[0].record == _UTF8

    def lead_over_noise(self, evidence: bytes, *, known_only: bool = False) -> float:
        """By how many nats the high bytes are likelier legacy text than random.

        With `known_only`, the encoding must be a source's or the fallback.
        """
        model, sample = load(), b" " + evidence[: _tuning.BLOCK_BYTES]
        is_high = np.frombuffer(sample, np.int8) < 0
        sums = model.pairs.costs(sample)[0][is_high[:-1] | is_high[1:]].sum(axis=0, dtype=np.int64)
        start = self._any_source(RULED_OUT // UNIT if known_only else 0)
        first, last = model.span_of[new_statistics(self._stream.settings, False).priors.fallback]
        start[first:last] = np.minimum(start[first:last], self._newcomer()[first:last])
        if len(high_bytes(sample)) == 1 and not self.has_multi_byte_source():
            start[: model.multi_byte] = RULED_OUT
        return float(sums[NOISE] - (start + sums[:NOISE])[_UTF8 + 1 :].min()) / UNIT

    def has_multi_byte_source(self) -> bool:
        return any(each.is_settled and not each.statistics.is_single_byte() for each in self.active)

    def _may_score(self) -> bool:
        return self._scoring.take(self._stream.buffer.offset, _tuning.FULL_SCORING_PRICE)

    def _note_false_alarm(self) -> None:
        if not self._false_alarms.take(self._stream.buffer.offset, _tuning.FALSE_ALARM_PRICE):
            self._leniency = min(self._leniency + 1, len(_tuning.FIT_SLACK) - 1)
            self._is_contested = False
            self._false_alarms.refill()

    def _cheap_choice(self, evidence: bytes) -> tuple[Source, bool]:
        """The source that fits best, and whether it fits and all its close rivals read alike."""
        if not self.check:
            return self.latest or self._sources[-1], False
        excesses = self.check.excesses(b" " + evidence)
        least = min(excesses)
        best = self.active[excesses.index(least)]
        close = least + _tuning.FIT_MARGIN * UNIT
        rivals = [
            each for each, excess in zip(self.active, excesses, strict=True) if excess < close
        ]
        tolerance = _tuning.CLEAR_LEAD_SLACK if self._leniency and len(excesses) > 1 else 0
        if least > tolerance * UNIT or not all(rival.is_trusted for rival in rivals):
            return best, False
        return best, len({rival.reader.read(evidence, True) for rival in rivals}) == 1

    def _scored_choice(self, evidence: bytes) -> tuple[Source, float]:
        model, sources = load(), self._sources
        settings, mixed = self._stream.settings, self._stream.mixed
        lines = self._update_shares()
        self._case = np.maximum(self._case - _tuning.CASE_DECAY * UNIT * lines, 0)
        most_lines = max(source.lines * source.is_settled for source in sources)
        price = min(_tuning.NEW_SOURCE + most_lines, _tuning.NEW_SOURCE_AT_MOST[mixed])
        offers = [source.leads() + self._price_of(source, price) for source in sources]
        newcomer = self._newcomer() + price * UNIT - self._case
        start = np.minimum.reduce([*offers, newcomer])
        scored = self._scored(evidence, start)

        costs = scored.totals - start
        totals = [int((offer + costs).min()) for offer in offers]
        total = min(totals)
        known = sources[totals.index(total)]
        hypothesis = int((known.leads() + costs).argmin())
        # A line that fits nothing is odd, whichever encoding it fits least badly.
        noise = RULED_OUT if mixed else scored.noise - new_statistics(settings, False).noise
        total = min(total, noise + _tuning.ODD_LINE * UNIT)
        lead = (total - int((newcomer + costs).min())) / UNIT
        text = scored.text(known.statistics.record(), model)
        if scored.text(model.records[int(costs.argmin())], model) != text:
            gain = min(int(costs[hypothesis]), noise - _tuning.TELLING_LINE * UNIT) - costs
            self._case = np.maximum(self._case + gain // _tuning.CASE_DIVISOR, 0)
        elif known.is_settled and costs[hypothesis] == costs.min():
            known.learn_language(hypothesis)
        self._is_contested = bool((self._case - self._newcomer()).max() > _tuning.CONTEST * UNIT)
        self._retire_rivals(known)

        if lead > 0 and not scored.is_noise():
            alike = (source for source in (known, *sources) if source.reads_like(scored))
            return next(alike, None) or self._new_source(), 1.0
        if scored.text(model.records[hypothesis], model) != text:
            # It is the known source's, but in an encoding that has so far read the same.
            known.reopen()
        return known, 1 / (1 + exp(min(lead, 0)))

    def _retire_rivals(self, known: Source) -> None:
        """A source that the stream has left would only make every close call a costly one."""
        if not self._stream.mixed:
            self.active = [
                source
                for source in self.active
                if source is known or source.held or source.share > _tuning.RETIRING_SHARE
            ]

    def _update_shares(self) -> int:
        """Bring each source's share of the recent lines up to date; return how many those were."""
        counts = [source.lines - source.lines_in_share for source in self._sources]
        lines = sum(counts)
        kept = _tuning.RECENCY**lines
        for source, count in zip(self._sources, counts, strict=True):
            source.share = kept * source.share + (1 - kept) * count / max(lines, 1)
            source.lines_in_share = source.lines
        return lines

    def _price_of(self, source: Source, new_price: int) -> int:
        """Of going to a known source. One that has written little still pays for being new."""
        top = max(self._sources, key=lambda other: other.share)
        rarity = min(log((top.share + 1e-9) / (source.share + 1e-9)), _tuning.RARE_SOURCE)
        is_newcomer = source.lines < top.lines and not self._stream.mixed
        return round(UNIT * (rarity + is_newcomer * new_price * 0.5**source.lines))

    def _newcomer(self) -> Array:
        return _new_source_priors(self._stream.settings, bool(self._sources))

    def _any_source(self, new_price: int) -> Array:
        offers = [source.leads() for source in self._sources]
        start: Array = np.minimum.reduce([self._newcomer() + new_price * UNIT, *offers])
        return start

    def _scored(self, evidence: bytes, start: Array) -> Statistics:
        statistics = new_statistics(self._stream.settings, False).starting_at(start)
        return statistics.extended(without_echoes(evidence[: _tuning.BLOCK_BYTES]))

    def _first_source(self, evidence: bytes) -> Source:
        """A declared encoding that fits the first line is believed without scoring the rest."""
        source, declared = self._new_source(), declared_reading(self._stream.settings)
        if declared and cheap_check((declared.languages,), 0).excesses(b" " + evidence)[0] < 0:
            source.presume(declared, evidence)
        return source

    def _new_source(self) -> Source:
        if len(self._sources) == _tuning.MOST_SOURCES:
            rarest = min(self._sources, key=lambda source: source.share)
            if rarest.held:
                rarest.release(settle=False)
            self._forget(rarest)
        self._sources.append(Source(self._stream))
        self._case, self._is_contested = 0, False
        self._choices.clear()
        return self._sources[-1]

    def _forget(self, source: Source) -> None:
        self._sources.remove(source)
        self.active = [other for other in self.active if other is not source]
        self.latest = None if self.latest is source else self.latest
        self._choices.clear()

    def _update(self) -> None:
        """Bring `check` and `review_at` into line with the sources."""
        stream = self._stream
        languages = tuple(source.languages for source in self.active)
        # Eased for several sources, the check would find too many lines that fit two of them.
        leniency = self._leniency if len(languages) == 1 else 0
        for source in self.active:
            source.is_trusted = source.is_settled and not self._is_contested
        if not any(source.is_settled for source in self.active):
            self.check = None
        elif not self.check or self.check.key != (languages, leniency):
            self.check = cheap_check(languages, leniency)
        if self._roll_call_at == _NEVER and self.active:
            interval = _tuning.ABSENCE_BYTES
            self._roll_call_at = (stream.buffer.offset // interval + 2) * interval
        deadlines = [each.held[0].offset + stream.hold_limit for each in self._sources if each.held]
        self.review_at = min([self._roll_call_at, *deadlines])
