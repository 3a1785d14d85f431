"""The follower's chunks, turned into lines: a decoder for each file, and its deadline. No I/O."""

import math
from collections.abc import Iterator
from copy import copy

from stream_detect._follow.file_lines import FileLines, Item, Progress, Trouble
from stream_detect._follow.follower import Follower
from stream_detect._follow.gaps import Gap
from stream_detect._follow.known import Checkpoint, KnownFile
from stream_detect._follow.logs import Log
from stream_detect._follow.options import Options
from stream_detect._follow.reading import Chunk, Ended, Failed, Lost, News
from stream_detect._result import Replacements

#: All files but so many are made to take up as little memory as they can.
_RECENT_FILES = 16


class Decoders:
    def __init__(self, follower: Follower, options: Options) -> None:
        self._follower, self._options = follower, options
        self._files: dict[KnownFile, FileLines] = {}
        self._recent: dict[FileLines, None] = {}
        #: Those that hold lines back, and the first of their deadlines.
        self._holding: dict[FileLines, None] = {}
        self.deadline = math.inf
        self._ended_files_replacements = Replacements()

    def decode(self, news: list[News], now: float) -> list[Item]:
        """What comes of the news, and then whatever is overdue."""
        items = [item for each in news for item in self._take(each, now)]
        for lines in list(self._holding):
            is_catching_up = lines.file.has_unread and self._follower.is_ready(lines.log)
            if lines.deadline <= now and not is_catching_up:
                items += self._noting(lines, lines.flush(now, wholly=False))
        self.deadline = min((lines.deadline for lines in self._holding), default=math.inf)
        return items

    @property
    def replacements(self) -> Replacements:
        total = copy(self._ended_files_replacements)
        for lines in list(self._files.values()):
            _add(lines.pipeline.engine.replacements, total)
        return total

    def _take(self, news: News, now: float) -> Iterator[Item]:
        match news:
            case Chunk(log, file, data, sample):
                # A later file of the same log must not overtake lines that are held.
                for other in [o for o in self._holding if o.log is log and o.file is not file]:
                    yield from self._noting(other, other.flush(now, wholly=True))
                if sample:
                    self._files[file] = FileLines(
                        log, file, sample, self._options, self._follower.timings
                    )
                lines = self._files[file]
                lines.log, lines.path = log, self._follower.catalog.name_of(log, file)
                yield from self._noting(lines, lines.receive(data, now))
            case Ended(_, file, offset):
                lines = self._files.pop(file)
                yield from lines.end(now)
                yield Progress(file, Checkpoint(offset))
                self._recent.pop(lines, None)
                self._holding.pop(lines, None)
                _add(lines.pipeline.engine.replacements, self._ended_files_replacements)
            case Lost(log, marker, gap):
                report = gap.error(log.name)
                yield Trouble(log.name, report, Progress(marker, Checkpoint(marker.offset)), report)
            case Failed(None, error):
                yield Trouble(None, error)
            case Failed(Log(name=name), error, file):
                # It is still retried, so nothing is lost for certain.
                gap = Gap("unreadable", file.id, file.offset) if file else Gap("unreadable")
                yield Trouble.causing(gap, name, error, None)

    def _noting(self, lines: FileLines, items: list[Item]) -> list[Item]:
        if lines.deadline < math.inf:
            self._holding[lines] = None
        else:
            self._holding.pop(lines, None)
        self._recent.pop(lines, None)
        self._recent[lines] = None
        if len(self._recent) > _RECENT_FILES:
            del self._recent[oldest := next(iter(self._recent))]
            oldest.compact()
        return items


def _add(replacements: Replacements, total: Replacements) -> None:
    total.extend(replacements[: total.LIMIT - len(total)])
    total.total += replacements.total
