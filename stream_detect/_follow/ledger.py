"""Which of the lines that were handed out the consumer has finished with. No I/O."""

from collections import deque
from dataclasses import dataclass
from threading import RLock

from stream_detect._follow.file_lines import Lines, Progress, Trouble
from stream_detect._follow.known import Checkpoint, KnownFile
from stream_detect._streams.lines import Line


@dataclass(slots=True)
class _Receipt:
    """A stretch of one file that is not committed. If `start` is None, it holds no line."""

    file: KnownFile
    start: int | None
    end: Checkpoint


class Ledger:
    """The consumer calls it, and so does the thread that saves the state."""

    def __init__(self) -> None:
        #: Whether a file's `committed` has moved. Whoever saves it clears this.
        self.has_changed = False
        self._lock = RLock()
        #: In the order of delivery.
        self._receipts: deque[_Receipt] = deque()
        self._acknowledged: Line | None = None

    def deliver(self, item: Lines) -> list[Line]:
        """Its lines, each of which is done once it or a later one is committed."""
        lines = item.records()
        self._add(_Receipt(item.file, lines[0].offset, Checkpoint(lines[-1].end)))
        return lines

    def finish(self, item: Lines | Trouble) -> None:
        """The consumer has dealt with all of it."""
        if isinstance(item, Lines):
            self.advance(Progress(item.file, Checkpoint(item.batch.bounds()[-1])))
        elif item.progress:
            self.advance(item.progress)

    def advance(self, progress: Progress) -> None:
        """It counts as soon as all the lines that were delivered before it are committed."""
        self._add(_Receipt(progress.file, None, progress.checkpoint))

    def commit(self, line: Line) -> None:
        """That line and all before it are done. If they were already, nothing happens."""
        with self._lock:
            receipts = self._receipts
            index = next((i for i, each in enumerate(receipts) if _holds(each, line)), None)
            if index is None:
                return
            for _ in range(index):
                self._settle(receipts.popleft())
            first, self.has_changed = receipts[0], True
            first.file.committed = Checkpoint(line.end)
            first.start = line.end if line.end < first.end.offset else None
            self._settle_empty()

    def acknowledge(self, line: Line | None) -> None:
        """Like `commit` once `catch_up` is called, and cheap enough to be called for every line."""
        self._acknowledged = line

    def catch_up(self) -> None:
        if line := self._acknowledged:
            self.commit(line)

    def _add(self, receipt: _Receipt) -> None:
        receipt.file.delivered = receipt.end.offset
        with self._lock:
            last = self._receipts[-1] if self._receipts else None
            # Joined, so that memory does not grow with the lines of a consumer that never commits.
            if last and last.file is receipt.file and receipt.start == last.end.offset:
                last.start = receipt.start if last.start is None else last.start
                last.end = receipt.end
            elif not (last and last.file is receipt.file and last.end == receipt.end):
                self._receipts.append(receipt)
            self._settle_empty()

    def _settle_empty(self) -> None:
        while self._receipts and self._receipts[0].start is None:
            self._settle(self._receipts.popleft())

    def _settle(self, receipt: _Receipt) -> None:
        receipt.file.committed, self.has_changed = receipt.end, True


def _holds(receipt: _Receipt, line: Line) -> bool:
    return (
        receipt.start is not None
        and receipt.start <= line.offset < receipt.end.offset
        and receipt.file.id == line.file_id
    )
