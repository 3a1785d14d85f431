"""What a Scores amounts to: an answer, whether scoring can stop, and what would restart it."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from stream_detect import _tuning
from stream_detect._encodings.doubting import BIG5_EXTENSIONS, IDEOGRAPHS, DoubtingReader
from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._encodings.records import ENCODINGS, INDEX
from stream_detect._model import load
from stream_detect._model.characters import ANY_LANGUAGE
from stream_detect._model.format import EVERYDAY, MAX_COST, SURPRISING, UNIT
from stream_detect._probers import distribution, sequences
from stream_detect._probers.binary import is_junk
from stream_detect._probers.fit import Fit
from stream_detect._probers.scores import CHANGE_OF_LANGUAGE, IS_MULTI_BYTE, Reading, Scores
from stream_detect._result import SURE, Detection, Evidence, Explanation

_OVERWHELMING = 1e20
_ALL_BYTES = bytes(range(256))
_HIGH_BYTES = np.arange(128, 256, dtype=np.uint8)
_EXPLAINED = 6
_EXPLAINED_BEAM = 500 * UNIT


class Statistics(Scores):
    __slots__ = ()

    def answer(self) -> Detection:
        return self._detection(self.readings[0], *self._leader())

    def is_noise(self) -> bool:
        return self.noise_weight > self.readings[0].weight

    def is_binary(self, block: bytes) -> bool:
        if self.noise_weight > _OVERWHELMING and 0 in block:
            return True
        return self.is_noise() and is_junk(block)

    def probability(self, reading: Reading) -> float:
        total = self.noise_weight
        for other in self.readings:
            total += other.weight
        return reading.weight / total

    def is_sure(self) -> bool:
        """No other text is in the running."""
        return len(self.readings) == 1 and self.noise_weight < 1 - SURE

    def reads_alike(self, record: int) -> bool:
        return self.text(record, load()) == self.readings[0].text

    def may_stop(self) -> bool:
        """Sure, and with so good a fit that the answer should hold for text yet to come."""
        if self.blocks >= _tuning.PATIENCE_BLOCKS:
            return len(self.readings) == 1 and not self.is_noise()
        if not self.is_sure():
            return False
        hypothesis = self.best_hypothesis()
        if self.is_single_byte() and not _doubts(hypothesis, self._plausible()).are_minor:
            return False
        return self._fit(hypothesis).is_good

    def fits_well(self) -> bool:
        return self._fit(self.best_hypothesis()).is_good

    def record(self) -> int:
        return self._leader()[1]

    def best_hypothesis(self) -> int:
        return self._leader()[0]

    def is_single_byte(self) -> bool:
        return not IS_MULTI_BYTE[self.readings[0].record]

    def unfinished(self) -> bytes:
        """The start of a character that the last block cut in two."""
        machine = self.machines.get(self.readings[0].record)
        return machine.partial if machine else b""

    def codec(self) -> tuple[str, bool]:
        """The answer's name, and whether it was claimed and so is read as browsers read it."""
        record = self.record()
        return self.priors.names[record], record in self.priors.claimed

    def doubtful_bytes(self) -> bytes:
        """The bytes that would reopen the question, in a single-byte encoding.

        They are new, and either differ among the plausible encodings or surprise the language.
        """
        disputed, surprising, _ = _doubts(self.best_hypothesis(), self._plausible())
        return (disputed + surprising).translate(None, self.seen)

    def checker(self) -> Callable[[bytes, bool], tuple[str, int, int]]:
        """Like a reader's `read`, with a fault at the first byte that disputes the answer."""
        if self.is_single_byte():
            doubtful = self.doubtful_bytes()
            if len(self.readings) > 1:
                doubtful += _doubts(self.best_hypothesis(), self._plausible()).disputed
            return partial(_check, _ALL_BYTES.translate(None, doubtful))
        return self.multi_byte_reader().read

    def multi_byte_reader(self) -> Reader:
        """A reader for the answer that also stops at a character which would reopen it."""
        name, is_claimed = self.codec()
        if not is_claimed and name != "utf-8":
            if len({ENCODINGS[record].languages[:2] for record in self._alike()}) > 1:
                return DoubtingReader(name, IDEOGRAPHS)
            if name == "cp950" and INDEX["big5hkscs"] in self._alike():
                return DoubtingReader(name, BIG5_EXTENSIONS)
        return reader_for(name, browser=is_claimed)

    def credited(self, count: int, values: bytes = b"") -> "Statistics":
        """Count high bytes that fitted the answer, or UTF-8, and were not scored.

        They tell against each encoding that reads them otherwise. One that has read everything
        alike is no further behind than a change of language.
        """
        model, twin = load(), self.restarted()
        twin.seen = bytes(set(self.seen + values))
        is_alike = np.zeros(len(ENCODINGS), bool)
        if self.readings and self.is_single_byte():
            units = model.repertoire_units.take(list(twin.seen), 1)
            is_alike = (units == units[self.record()]).all(axis=1)
        else:
            is_alike[self.running or INDEX["utf-8"]] = True
        best, priors = self.totals.argmin(), self.priors.costs
        afresh = priors + int(self.totals[best] - priors[best] + CHANGE_OF_LANGUAGE)
        credit = _tuning.UNSCORED_BYTE * UNIT * count + MAX_COST * bool(
            values.translate(None, self.seen)
        )
        twin.totals = np.where(
            is_alike.take(model.record_array), np.minimum(self.totals, afresh), self.totals + credit
        )
        twin.noise += credit
        return twin

    def explain(self) -> list[Explanation]:
        wide = self.copy()
        wide.rank(_EXPLAINED_BEAM)
        close = {reading.text for reading in self.readings}
        # What is out of the running has no share of the probability.
        others = [one._replace(weight=0.0) for one in wide.readings if one.text not in close]
        best, *rivals = map(self._explanation, [*self.readings, *others][: 3 * _EXPLAINED])
        # An invalid multi-byte reading has only an estimate, which may flatter it.
        rivals.sort(key=lambda rival: (not rival.valid, -rival.detection.confidence))
        return [best, *rivals][:_EXPLAINED]

    def _fit(self, hypothesis: int) -> Fit:
        model = load()
        prober = distribution if hypothesis < model.multi_byte else sequences
        fit: Fit = prober.fit(model, self.sample, hypothesis)
        return fit

    def _explanation(self, reading: Reading) -> Explanation:
        valid = self.is_valid(reading.record)
        if reading.record not in self.machines and not isinstance(reading.text, str):
            valid = not reader_for(ENCODINGS[reading.record].name).read(self.sample[:-1], True)[2]
        hypothesis, record = self._identify(reading)
        detection = self._detection(reading, hypothesis, record)
        return Explanation(detection, valid, *self._fit(hypothesis)[1:])

    def _detection(self, reading: Reading, hypothesis: int, record: int) -> Detection:
        confidence = min(self.probability(reading), SURE)
        priors = self.priors
        if not self.is_valid(self.readings[0].record):
            confidence /= 2
        if record == INDEX["utf-8"] and priors.names[record] != "utf-8":
            # It stands in for candidates that have no high bytes at all.
            confidence = 0.0
        language = load().languages[hypothesis]
        is_fallback = confidence < _tuning.WEAK_CONFIDENCE and record == priors.fallback
        return self.settings.answer(
            priors.names[record],
            confidence,
            Evidence.FALLBACK if is_fallback else Evidence.STATISTICS,
            None if language in (ANY_LANGUAGE, "") else language,
        )

    def _leader(self) -> tuple[int, int]:
        if self.leader is None:
            self.leader = self._identify(self.readings[0])
        return self.leader

    def _identify(self, reading: Reading) -> tuple[int, int]:
        hypothesis = self.hypothesis(reading.record)
        return hypothesis, self._named_record(reading, hypothesis)

    def _named_record(self, reading: Reading, hypothesis: int) -> int:
        """The claimed, or else the commonest, of the encodings that give this text."""
        model, (_, likeliest, text) = load(), reading
        if IS_MULTI_BYTE[likeliest] or not model.languages[hypothesis]:
            # Kana or a drawing is the same in encodings that have little else in common.
            alike = (record for record in self.priors.claimed if self.text(record, model) == text)
            return next(filter(self.priors.names.__contains__, alike), likeliest)
        # Most encodings already differ on one byte.
        byte, repertoires = self.seen[0] if self.seen else 0, model.repertoires
        char = repertoires[likeliest][byte]
        for record in self.priors.names:
            if record == likeliest or (
                repertoires[record][byte] == char and self.text(record, model) == text
            ):
                return record
        return likeliest

    def _alike(self) -> list[int]:
        """The encodings in the running that have read everything as the answer has."""
        return list(filter(self.reads_alike, self.running))

    def _plausible(self) -> frozenset[int]:
        return frozenset([self.record(), *self.running])


class _Doubts(NamedTuple):
    #: Bytes that a plausible rival reads as other text. Those that it cannot read only confirm.
    disputed: bytes
    surprising: bytes
    #: Whether all the plausible encodings read the language's everyday letters alike.
    are_minor: bool


@lru_cache(maxsize=1024)
def _doubts(hypothesis: int, plausible: frozenset[int]) -> _Doubts:
    model = load()
    units, roles = model.repertoire_units[list(plausible), 128:], model.roles[hypothesis, 128:]
    differs = units != model.repertoire_units[model.records[hypothesis], 128:]
    disputed = (differs & (units >> 5 != 0x80 >> 5) & (units != 0xFFFD)).any(axis=0)
    return _Doubts(
        _HIGH_BYTES[disputed].tobytes(),
        _HIGH_BYTES[roles == SURPRISING].tobytes(),
        not differs[:, roles == EVERYDAY].any(),
    )


def _check(agreed: bytes, data: bytes, final: bool) -> tuple[str, int, int]:
    # Four times as fast as decoding, and nobody wants the text.
    disputed = data.translate(None, agreed)
    return ("", data.index(disputed[0]), 1) if disputed else ("", len(data), 0)
