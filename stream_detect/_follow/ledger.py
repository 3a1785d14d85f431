"""Which of the lines that were handed out the consumer has finished with. No I/O."""

from collections import deque
from dataclasses import dataclass
from threading import RLock

from stream_detect._follow.file_lines import Progress
from stream_detect._follow.known import Checkpoint, KnownFile, State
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
        self._loan: tuple[list[Line], list[Line], int] | None = None

    def deliver(self, file: KnownFile, lines: list[Line]) -> None:
        self._add(_Receipt(file, lines[0].offset, Checkpoint(lines[-1].end)))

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

    def lend(self, lines: list[Line], waiting: list[Line], in_hand: int) -> None:
        """The consumer takes these `lines` by popping `waiting`, and holds so many at a time.

        That way a line costs no call here, and the saver can still see how far it has come.
        """
        self._loan = lines, waiting, in_hand

    def catch_up(self) -> None:
        """Commit the lent lines that are no longer in the consumer's hands."""
        if loan := self._loan:
            lines, waiting, in_hand = loan
            if (done := len(lines) - len(waiting) - in_hand) > 0:
                self.commit(lines[done - 1])

    def take_back(self) -> None:
        """Commit all the lent lines that the consumer has taken."""
        if loan := self._loan:
            self._loan = (*loan[:2], 0)
            self.catch_up()
            self._loan = None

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
        file = receipt.file
        file.committed, self.has_changed = receipt.end, True
        if file.state is State.GAP:
            file.state = State.FINISHED


def _holds(receipt: _Receipt, line: Line) -> bool:
    return (
        receipt.start is not None
        and receipt.start <= line.offset < receipt.end.offset
        and receipt.file.id == line.file_id
    )
