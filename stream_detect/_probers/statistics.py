"""What a Tally amounts to: an answer, whether scoring can stop, and what would restart it."""

from functools import lru_cache

import numpy as np

from stream_detect._encodings.agreed import AgreedReader
from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._encodings.records import ENCODINGS, INDEX, Kind
from stream_detect._model import load
from stream_detect._model.characters import ANY_LANGUAGE
from stream_detect._model.format import EVERYDAY, SURPRISING, UNIT
from stream_detect._probers import ratios
from stream_detect._probers.tally import Reading, Tally
from stream_detect._result import SURE, Detection, Evidence, Explanation

_SAFE = 0.9995
#: Below this, an answer that is the fallback is credited to it and not to the statistics.
_WEAK = 0.6
#: What a high byte that fits a settled answer costs the encodings that were out of the running.
_CREDIT = UNIT
#: After so many blocks, a clear lead is enough even if the fit is poor.
_PATIENCE = 5
_EXPLAINED = 6
_EXPLAINED_BEAM = 500 * UNIT


class Statistics(Tally):
    __slots__ = ()

    def answer(self) -> Detection:
        return self._detection(self.readings[0])

    def is_noise(self) -> bool:
        return self.noise_weight > self.readings[0].weight

    def is_safe(self) -> bool:
        """Likely enough for the text so far to be let go."""
        return self._probability(self.readings[0]) >= _SAFE

    def reads_alike(self, record: int) -> bool:
        return self.text(record, load()) == self.readings[0].text

    def may_stop(self) -> bool:
        """Sure, and so much at home that the answer should hold for text yet to come."""
        if self.blocks >= _PATIENCE:
            return len(self.readings) == 1 and not self.is_noise()
        if len(self.readings) > 1 or self.noise_weight > 1 - SURE:
            return False
        hypothesis = self.hypothesis(self.readings[0].record)
        return self._doubts()[1] and ratios.measure(self.sample, hypothesis).is_good

    def record(self) -> int:
        return self._named_record(self.readings[0])

    def is_single_byte(self) -> bool:
        return ENCODINGS[self.readings[0].record].kind is not Kind.MULTI_BYTE

    def partial(self) -> bytes:
        """The start of a character that the last block cut in two."""
        machine = self.machines.get(self.readings[0].record)
        return machine.partial if machine else b""

    def codec(self) -> tuple[str, bool]:
        """The answer's name, and whether it was claimed and so is read as browsers read it."""
        record = self.record()
        return self.leanings.names[record], record in self.leanings.claimed

    def doubtful_bytes(self) -> bytes:
        """The bytes that would reopen the question, in a single-byte encoding.

        They are new, and either differ among the plausible encodings or surprise the language.
        """
        return self._doubts()[0].translate(None, self.seen)

    def checker(self) -> Reader:
        """Finds a fault in evidence at the first byte that disputes the answer."""
        if self.is_single_byte():
            return AgreedReader("iso8859-1", False, self.doubtful_bytes())
        name, browser = self.codec()
        return reader_for(name, browser=browser)

    def credited(self, high_bytes: int) -> "Statistics":
        """Count bytes that were checked against the answer, or as UTF-8, instead of being scored."""
        is_behind = np.ones(len(ENCODINGS), bool)
        is_behind[list(self._plausible()) if self.readings else INDEX["utf-8"]] = False
        twin = self.carried_over(restart=True)
        twin.blocks = self.blocks
        twin.totals = self.totals + is_behind.take(load().record_array) * (_CREDIT * high_bytes)
        twin.noise += _CREDIT * high_bytes
        return twin

    def explain(self) -> list[Explanation]:
        wide = self.copy()
        wide.rank(self.leanings.claimed, _EXPLAINED_BEAM)
        close = {reading.text for reading in self.readings}
        others = [reading for reading in wide.readings if reading.text not in close]
        explanations = []
        for reading in [*self.readings, *others][:_EXPLAINED]:
            name = ENCODINGS[reading.record].name
            valid = self.is_valid(reading.record)
            if reading.record not in self.machines and not isinstance(reading.text, str):
                valid = not reader_for(name).read(self.sample[:-1], False)[2]
            fit = ratios.measure(self.sample, self.hypothesis(reading.record))
            explanations.append(Explanation(self._detection(reading), valid, *fit))
        explanations[1:] = sorted(explanations[1:], key=lambda one: -one.detection.confidence)
        return explanations

    def _probability(self, reading: Reading) -> float:
        return reading.weight / (sum([other.weight for other in self.readings]) + self.noise_weight)

    def _detection(self, reading: Reading) -> Detection:
        confidence = min(self._probability(reading), SURE)
        record, leanings = self._named_record(reading), self.leanings
        if not self.is_valid(self.readings[0].record) or not (
            reading is self.readings[0] or self.is_valid(record)
        ):
            confidence /= 2
        language = load().languages[self.hypothesis(reading.record)]
        is_fallback = confidence < _WEAK and record == leanings.fallback
        return self.settings.answer(
            leanings.names[record],
            confidence,
            Evidence.FALLBACK if is_fallback else Evidence.STATISTICS,
            None if language == ANY_LANGUAGE else language,
        )

    def _named_record(self, reading: Reading) -> int:
        """The claimed, or else the commonest, of the encodings that give this text."""
        model = load()
        for record in self.leanings.names:
            if record == reading.record or self.text(record, model) == reading.text:
                return record
        return reading.record

    def _plausible(self) -> frozenset[int]:
        return frozenset([self.record(), *self.running])

    def _doubts(self) -> tuple[bytes, bool]:
        if not self.is_single_byte():
            return b"", True
        return _doubts(self.hypothesis(self.readings[0].record), self._plausible())


@lru_cache(maxsize=1024)
def _doubts(hypothesis: int, plausible: frozenset[int]) -> tuple[bytes, bool]:
    """The doubtful bytes, and whether all the everyday letters are beyond dispute."""
    model = load()
    units, roles = model.repertoire_units[list(plausible), 128:], model.roles[hypothesis, 128:]
    disputed = (units != units[0]).any(axis=0)
    doubtful = np.flatnonzero(disputed | (roles == SURPRISING)) + 128
    return bytes(doubtful.tolist()), not (disputed & (roles == EVERYDAY)).any()
