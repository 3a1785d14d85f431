"""All the lanes of one stream, and the limit on what may wait behind them."""

from typing import TYPE_CHECKING

from stream_detect._decoding.output import Output
from stream_detect._hints import Settings

if TYPE_CHECKING:
    from stream_detect._decoding.lane import Lane

#: A log with more writers than this shares lanes among them.
_MOST_LANES = 8


class Lanes:
    def __init__(self, settings: Settings, output: Output, max_hold: int, mixed: bool) -> None:
        self.settings = settings
        #: The latest first.
        self.all: list[Lane] = []
        #: The one that the stream is in, if any.
        self.current: Lane | None = None
        #: With `mixed`: the hypothesis of the only lane, once that has settled.
        self.habit: int | None = None
        self._output, self._max_hold, self._mixed = output, max_hold, mixed

    @property
    def hold_start(self) -> int | None:
        starts = [start for lane in self.all if (start := lane.hold_start) is not None]
        return min(starts) if starts else None

    def declare(self, settings: Settings) -> None:
        self.settings = settings
        for lane in self.all:
            lane.declare(settings)

    def prefers_utf8(self, line: bytes, leaning: int) -> bool:
        from stream_detect._decoding.writers import prefers_utf8

        return prefers_utf8(line, self.all, self.settings, leaning)

    def enter(self, context: bytes, line: bytes, offset: int, ebcdic: bool = False) -> None:
        """Go to the lane for a legacy line, whose first high byte is at `offset`."""
        lane = self.all[0] if self.all else None
        if lane and self._mixed and not lane.continues_junk(line):
            lane = self._choose(context, line)
        if lane is None or lane is not self.current:
            from stream_detect._decoding.lane import Lane

            self.leave()
            lane = self.current = lane or Lane(self.settings, ebcdic, self._output)
            self.all = [lane, *(other for other in self.all if other is not lane)]
            lane.enter(context, offset)

    def _choose(self, context: bytes, line: bytes) -> "Lane | None":
        from stream_detect._decoding.writers import is_usual, likeliest_lane

        if self.habit is not None and is_usual(context, line, self.habit):
            return self.all[0]
        lane = likeliest_lane(context + line, self.all, self.settings)
        is_only_writer = lane and len(self.all) == 1 and lane.is_settled
        self.habit = lane.statistics.best_hypothesis() if lane and is_only_writer else None
        return lane or (self.all[0] if len(self.all) == _MOST_LANES else None)

    def leave(self) -> None:
        if self.current:
            self.current.leave()
            self.current = None

    def leave_for_utf8(self) -> None:
        if lane := self.current:
            self.leave()
            if lane.release_as_utf8():
                self.all.remove(lane)

    def take(self, data: bytes, offset: int) -> None:
        lane = self.all[0]
        position, size = 0, len(data)
        while position < len(data):
            start = self.hold_start
            room = size if start is None else min(size, start + self._max_hold - offset - position)
            taken = lane.take(data[position : position + room]) if room > 0 else 0
            position += taken
            # A stop means more may follow soon, and each costs a copy of what it was given.
            size = 4 * size if taken == room else 256
            self.advance(offset + position)

    def advance(self, offset: int) -> None:
        """The stream has reached `offset`: decide whatever has waited too long."""
        for lane in self.all:
            if (start := lane.hold_start) is not None and offset - start >= self._max_hold:
                lane.decide(settle=True)

    def flush(self) -> None:
        for lane in self.all:
            lane.decide(settle=False)
