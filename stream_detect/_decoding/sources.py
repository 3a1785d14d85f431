"""`Sources`: the legacy encodings that a stream has shown, and the cheap check that covers them."""

from stream_detect import _tuning
from stream_detect._decoding.cheap_check import CheapCheck, cheap_check
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.ration import Ration
from stream_detect._decoding.source import Source
from stream_detect._encodings.readers import reader_for

_NEVER = 1 << 62


class Sources:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.all: list[Source] = []
        #: Those that have not long been absent, in the order in which `check` numbers them.
        self.active: list[Source] = []
        #: The source of the latest legacy line.
        self.latest: Source | None = None
        #: None until one of them has settled.
        self.check: CheapCheck | None = None
        #: Whether recent lines have made such a case for a new source that all are to be scored.
        self.is_contested = False
        #: When too many lines fail the check for nothing, it is eased by a step.
        self.leniency = 0
        self._false_alarms = Ration(_tuning.FALSE_ALARM_BURST)
        self._scoring = Ration(_tuning.FULL_SCORING_BURST)
        #: The offset at which `review` has something to do.
        self.review_at = self._roll_call_at = _NEVER

    def add(self) -> Source:
        if len(self.all) == _tuning.MOST_SOURCES:
            rarest = min(self.all, key=lambda source: source.share)
            if rarest.held:
                rarest.release(settle=False)
            self._forget(rarest)
        self.all.append(Source(self._stream))
        self.is_contested = False
        return self.all[-1]

    def give(
        self, source: Source, end: int, evidence: bytes, is_open: bool, confidence: float
    ) -> None:
        """The buffer up to `end` is this source's. Only a line's first part brings evidence."""
        self.latest = source
        source.lines += bool(evidence)
        if source.take(end, is_open, confidence) and evidence:
            source.add_evidence(evidence)
            if not source.languages or self.may_score():
                source.weigh()
        if source not in self.active:
            self.active.append(source)
        self._update()

    def may_score(self) -> bool:
        """Whether a line may be scored in full now. If so, that is charged to the ration."""
        return self._scoring.take(self._stream.buffer.offset, _tuning.FULL_SCORING_PRICE)

    def note_false_alarm(self) -> None:
        if not self._false_alarms.take(self._stream.buffer.offset, _tuning.FALSE_ALARM_PRICE):
            self.leniency = min(self.leniency + 1, len(_tuning.FIT_SLACK) - 1)
            self.is_contested = False
            self._false_alarms.refill()

    def has_multi_byte(self) -> bool:
        return any(each.is_settled and not each.statistics.is_single_byte() for each in self.active)

    def update_shares(self) -> int:
        """Bring each source's share of the recent lines up to date; return how many those were."""
        counts = [source.lines - source.lines_in_share for source in self.all]
        lines = sum(counts)
        kept = _tuning.RECENCY**lines
        for source, count in zip(self.all, counts, strict=True):
            source.share = kept * source.share + (1 - kept) * count / max(lines, 1)
            source.lines_in_share = source.lines
        return lines

    def retire_rivals_of(self, current: Source) -> None:
        """A source that the stream has left would only make every close call a costly one."""
        self.active = [
            source
            for source in self.active
            if source is current or source.held or source.share > _tuning.RETIRING_SHARE
        ]

    def review(self, has_utf8: bool) -> None:
        """Release what has been held for too long, and stop checking for absent sources."""
        offset = self._stream.buffer.offset
        for source in self.all:
            if source.held and offset >= source.held[0].offset + self._stream.hold_limit:
                source.release(settle=True)
        if offset >= self._roll_call_at:
            present = [source for source in self.active if source.answers_roll_call()]
            self.active = present if present or has_utf8 else self.active
            self._roll_call_at, self.leniency = _NEVER, max(self.leniency - 1, 0)
        self._update()

    def flush(self) -> None:
        """Time has passed, so the next lines may be scored however many were before."""
        self._scoring.refill()
        self.release()

    def release(self) -> None:
        for source in self.all:
            if source.held:
                source.release(settle=False)
                self._update()

    def declare(self) -> None:
        for source in self.all:
            source.declare(self._stream.settings)

    def admit_utf8(self) -> None:
        """The stream has shown UTF-8. So what is held is UTF-8 too, if all of it is valid."""
        for source in [source for source in self.all if source.held]:
            if source.is_all_utf8() and (detection := self._stream.settings.utf8_answer()):
                source.read_held_as(reader_for("utf-8"), detection)
                self._forget(source)
                self._update()

    def _forget(self, source: Source) -> None:
        self.all.remove(source)
        self.active = [other for other in self.active if other is not source]
        self.latest = None if self.latest is source else self.latest

    def _update(self) -> None:
        """Bring `check` and `review_at` into line with the sources."""
        stream = self._stream
        for source in self.active:
            source.is_trusted = source.is_settled and not self.is_contested
        languages = tuple(source.languages for source in self.active)
        # Eased for several sources, the check would find too many lines that fit two of them.
        leniency = self.leniency if len(languages) == 1 else 0
        if not any(source.is_settled for source in self.active):
            self.check = None
        elif not self.check or self.check.key != (languages, leniency):
            self.check = cheap_check(languages, leniency)
        if self._roll_call_at == _NEVER and self.active:
            interval = _tuning.ABSENCE_BYTES
            self._roll_call_at = (stream.buffer.offset // interval + 2) * interval
        deadlines = [each.held[0].offset + stream.hold_limit for each in self.all if each.held]
        self.review_at = min([self._roll_call_at, *deadlines])
