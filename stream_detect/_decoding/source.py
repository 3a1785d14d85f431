"""`Source`: one legacy encoding in a stream, with its evidence and the bytes that wait for more."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stream_detect import _tuning
from stream_detect._decoding.hold_queue import Held
from stream_detect._decoding.modes import Stream
from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._encodings.stateless import single_byte_reader
from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array
from stream_detect._probers.fresh import new_statistics
from stream_detect._probers.priors import RULED_OUT
from stream_detect._probers.sampler import Sampler
from stream_detect._probers.scores import BEAM, IS_MULTI_BYTE
from stream_detect._probers.statistics import Statistics
from stream_detect._probers.utf8 import high_bytes
from stream_detect._result import SURE, Detection

#: About how many high bytes a line has, for crediting those that were not scored.
_HIGH_BYTES_PER_LINE = 4
_MOST_UNSCORED = 4 * _tuning.BLOCK_BYTES


class Declared(NamedTuple):
    """What a source is, before any scoring, if its first line bears out a declaration."""

    statistics: Statistics
    languages: tuple[int, ...]
    reader: Reader
    detection: Detection


@lru_cache(maxsize=128)
def declared_reading(settings: Settings) -> Declared | None:
    """Only for single bytes: the cheap check confuses some multi-byte encodings on short lines."""
    fresh = new_statistics(settings, False)
    if len(fresh.priors.claimed) != 1:
        return None
    (record,) = fresh.priors.claimed
    name = fresh.priors.names.get(record)
    if not name or name in _tuning.WEAKLY_DECLARED or IS_MULTI_BYTE[record]:
        return None
    # A line that fits puts every other encoding out of the running.
    statistics = fresh.starting_at(fresh.totals + BEAM * (load().record_array != record))
    statistics = statistics.extended(b"")
    if statistics.running != [record]:
        return None
    start, stop = load().span_of[statistics.record()]
    likeliest = statistics.totals[start:stop].argsort(kind="stable")[: _tuning.MOST_LANGUAGES]
    return Declared(
        statistics,
        tuple(sorted((start + likeliest).tolist())),
        single_byte_reader(name, True, statistics.doubtful_bytes()),
        statistics.answer()._replace(confidence=SURE, language=None),
    )


class Source:
    """It is settled once it is sure, and until a byte comes that its rivals read otherwise."""

    def __init__(self, stream: Stream, is_ebcdic: bool = False) -> None:
        self._stream = stream
        #: The evidence in complete blocks, and the same with the rest of it.
        self._scored = self.statistics = new_statistics(stream.settings, is_ebcdic)
        self._sampler = Sampler()
        self._has_unscored = False
        self.held: list[Held] = []
        self.is_settled = False
        #: Whether the cheap check may speak for it.
        self.is_trusted = False
        #: How many lines it has written, and how many it had at each of several moments.
        self.lines = self.lines_in_share = self._lines_at_settling = self._lines_at_roll_call = 0
        #: Its share of the stream's recent legacy lines.
        self.share = 0.0
        self._blocks_at_settling = 0
        self._high_bytes = 0
        #: The hypotheses that its cheap check covers.
        self.languages: tuple[int, ...] = ()
        #: While it is settled: these stop at a byte that is in doubt.
        self.reader: Reader
        self.detection: Detection
        self._leads: Array | None = None
        #: Of a source that was presumed: its first line, and then that line's language.
        self._unscored_line = b""
        self._language: str | None = None

    @property
    def is_slight(self) -> bool:
        return self._high_bytes <= 1 and self.lines <= 1

    def is_all_utf8(self) -> bool:
        """Whether all its evidence is valid UTF-8, and none has gone out as anything else."""
        return self.statistics.is_utf8 and not (self.is_settled or self._has_unscored)

    def reads_like(self, scored: Statistics) -> bool:
        """Whether it gives the same text as the best reading of some other evidence."""
        return bool(self.statistics.readings) and scored.reads_alike(self.statistics.record())

    def answers_roll_call(self) -> bool:
        """Whether it has written a line since this was last asked."""
        before, self._lines_at_roll_call = self._lines_at_roll_call, self.lines
        return self.lines > before

    def presume(self, declared: Declared, evidence: bytes) -> None:
        self.statistics, self.languages, self.reader, self.detection = declared
        self._scored, self._unscored_line, self.is_settled = self.statistics, evidence, True

    def result(self) -> Detection:
        if not self.is_settled:
            return self.statistics.answer()
        if self._unscored_line:
            # Only the language is still to find, and most callers never ask for it.
            scored = self.statistics.extended(self._unscored_line[: _tuning.BLOCK_BYTES])
            self._language, self._unscored_line = scored.answer().language, b""
        language = self.detection.language or self._language
        return self.detection._replace(language=language) if self._language else self.detection

    def declare(self, settings: Settings) -> None:
        self._scored = self._scored.with_settings(settings)
        self.statistics = self.statistics.with_settings(settings)
        self._leads = None

    def leads(self) -> Array:
        """How far each hypothesis is behind. A source may go on in any language."""
        if self._leads is None:
            model = load()
            best = np.minimum.reduceat(self.statistics.totals, model.first_of_each)
            best -= best.min()
            if self.is_settled:
                # Text has gone out in this encoding: a line that reads otherwise is another's.
                best[best > BEAM] = RULED_OUT
            self._leads = best.repeat(model.count_of_each)
        return self._leads

    def learn_language(self, hypothesis: int) -> None:
        is_ours = load().records[hypothesis] == load().records[self.languages[0]]
        if is_ours and len(self.languages) < _tuning.MOST_LANGUAGES:
            self.languages = tuple(sorted({*self.languages, hypothesis}))

    def take(self, end: int, is_open: bool, confidence: float = 1.0) -> bool:
        """Take the buffer up to `end`, which may be inside a character if `is_open`.

        Returns whether those bytes were in doubt, and so are held and wanted as evidence.
        """
        stream, buffer = self._stream, self._stream.buffer
        data, offset = buffer.data[buffer.position : end], buffer.offset
        if self.is_settled:
            text, consumed, is_doubtful = self.reader.read(data, not is_open)
            if not is_doubtful:
                detection = self.detection
                if confidence < detection.confidence:
                    detection = detection._replace(confidence=confidence)
                if consumed:
                    stream.emit(buffer.position + consumed, text, detection)
                return False
            self.reopen()
        last = self.held[-1] if self.held else None
        if last and last.end == offset and (last.is_open or len(last.data) < stream.window):
            last.data += data
        else:
            last = Held(offset, data)
            self.held.append(last)
            stream.queue.items.append(last)
        last.is_open = is_open
        buffer.position = end
        return True

    def reopen(self) -> None:
        """Hold what comes next, until the evidence is enough again."""
        if self.is_settled:
            passed = _HIGH_BYTES_PER_LINE * (self.lines - self._lines_at_settling)
            self._scored = self._scored.credited(passed)
            self.is_settled = self.is_trusted = False
            self._leads = None

    def add_evidence(self, evidence: bytes) -> None:
        self._high_bytes += len(high_bytes(evidence))
        if len(self._sampler.pending) < _MOST_UNSCORED:
            self._sampler.add(evidence)
            self._has_unscored = True

    def weigh(self) -> None:
        """Score the new evidence, and settle if it is enough."""
        self._score()
        statistics = self.statistics
        has_waited = statistics.blocks - self._blocks_at_settling > _tuning.HOLD_PATIENCE_BLOCKS
        needed = _tuning.LIKELY_PROBABILITY if has_waited else _tuning.SAFE_PROBABILITY
        # While it is all valid UTF-8, the lines to come say more than the statistics can.
        is_decidable = has_waited or not statistics.is_utf8
        if is_decidable and statistics.probability(statistics.readings[0]) >= needed:
            self.release(settle=True)

    def release(self, settle: bool) -> None:
        """Give the held bytes the best reading that there is."""
        self._score()
        statistics = self.statistics
        name, browser = statistics.codec()
        self.reader, self.detection = reader_for(name, browser=browser), statistics.answer()
        self.read_held_as(self.reader, self.detection)
        if not settle:
            # A forced guess leaves the evidence as it is, so that it spoils no later answer.
            self._sampler.add(b"\n" * self._stream.buffer.is_final)
        else:
            self._scored = self.statistics = statistics.restarted(forget_words=True)
            self._sampler = Sampler()
            self.is_settled, self._leads = True, None
            self._lines_at_settling, self._blocks_at_settling = self.lines, statistics.blocks
            if statistics.is_single_byte():
                doubtful = as_received(statistics.doubtful_bytes(), statistics.ebcdic)
                self.reader = single_byte_reader(name, browser, doubtful)
            else:
                self.reader = statistics.multi_byte_reader()

    def read_held_as(self, reader: Reader, detection: Detection) -> None:
        buffer = self._stream.buffer
        for held in self.held:
            held.reading = reader, detection
            if held.is_open and held.end == buffer.offset and not buffer.is_final:
                # Half a character goes back to the buffer, to wait for the rest.
                consumed = reader.decode(held.data, False)[1]
                buffer.position -= len(held.data) - consumed
                held.data = held.data[:consumed]
        self.held = []

    def _score(self) -> None:
        if not self._has_unscored:
            return
        while block := self._sampler.next_block():
            self._scored = self._scored.extended(block)
        is_open = bool(self.held) and self.held[-1].is_open
        statistics = self.statistics = self._scored.extended(self._sampler.rest(), not is_open)
        self._has_unscored, self._leads = False, None

        start, stop = load().span_of[statistics.readings[0].record]
        totals = statistics.totals[start:stop].tolist()
        close = min(totals) + _tuning.LANGUAGE_BEAM * UNIT
        ranked = sorted((total, start + at) for at, total in enumerate(totals) if total <= close)
        self.languages = tuple(sorted(at for _, at in ranked[: _tuning.MOST_LANGUAGES // 2]))


def as_received(values: bytes, is_ebcdic: bool) -> bytes:
    """The bytes of the stream that the statistics see as these."""
    if not is_ebcdic:
        return values
    return bytes(byte for byte, seen in enumerate(load().ebcdic_to_ascii) if seen in values)
