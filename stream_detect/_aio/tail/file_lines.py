"""The lines of one log file, and the place just past any of them."""

from stream_detect._aio.decoding import LineDecoding
from stream_detect._aio.tail.follower import Opening
from stream_detect._aio.tail.line_ends import LineEnds, LineOffsets, explicit_order
from stream_detect._aio.tail.logfile import Place
from stream_detect._aio.tail.position import Bookmark
from stream_detect._errors import DecodeError
from stream_detect._lines import LineSplitter
from stream_detect._result import Replacement, Replacements


class FileLines(LineDecoding):
    def __init__(
        self, opening: Opening, *, keepends: bool, max_line: int, max_delay: float
    ) -> None:
        place = self._place = opening.place
        decoder, self._fed_before, after_cr = opening.joined
        splitter = LineSplitter(
            keepends=keepends,
            max_line=max_line,
            after_cr=after_cr,
            skipping=opening.skipping,
        )
        super().__init__(decoder, max_delay, splitter)
        self._offsets = LineOffsets(place.offset, place.before)
        self._ends: LineEnds | None = None
        self._follows_hole = place.offset == 0
        #: What turns the Decoder's offsets into the file's.
        self._origin: int | None = None

    def add(self, place: Place, data: bytes) -> None:
        """Call this only when every line that can be had so far has been delivered."""
        if self._origin is None:
            self._origin = place.offset - self._fed_before
        if self._ends:
            undelivered = self.decoder.held + self.splitter.awaits_lf
            self._offsets.forget(self.splitter.passed, self._ends, undelivered)
        self._place = place
        self._offsets.add(place.offset, place.before, data)
        self.push(data)

    async def next_text(self) -> str:
        try:
            while text := await super().next_text():
                if self._follows_hole:
                    text = text.lstrip("\0")
                    self._follows_hole = not text
                if text:
                    self._ends = self._ends or self._line_ends()
                    break
        except DecodeError as error:
            error.offset += self._origin or 0
            raise
        return text

    def _line_ends(self) -> LineEnds:
        return LineEnds(explicit_order(self.decoder.result.encoding or "ascii", self._place.head))

    def bookmark(self, undelivered_lines: int) -> Bookmark:
        offsets = self._offsets
        if self._ends:
            offsets.move_past(self.splitter.passed - undelivered_lines, self._ends)
        place = Place(self._place.inode, offsets.offset, self._place.head, offsets.before)
        return place.bookmark(skipping=self.splitter.skipping and not undelivered_lines)

    def add_replacements_to(self, total: Replacements) -> None:
        own = self.decoder.replacements
        for offset, value in own:
            total.record(Replacement(offset + (self._origin or 0), value))
        total.total += own.total - len(own)
