"""`Prober`: names the encoding of a stream."""

from typing import Self, Unpack

from stream_detect._errors import ClosedError
from stream_detect._hints import (
    NO_HINTS,
    BytesLike,
    Hints,
    Settings,
    as_view,
    check_hints,
    lists_options,
)
from stream_detect._model import ModelNotLoaded, load
from stream_detect._probers.group import GroupProber, Stop
from stream_detect._probers.opening import LONGEST_OPENING, PADDING, Layout, Opening, judge_opening
from stream_detect._probers.strict import as_partial, decodes
from stream_detect._result import BINARY, Detection, Explanation, ProbingState


def opening_of(head: bytes, settings: Settings, final: bool) -> Opening | None:
    """`judge_opening`, for callers that may block on loading the model."""
    try:
        return judge_opening(head, settings, force=False, final=final)
    except ModelNotLoaded:
        load()
        return judge_opening(head, settings, force=False, final=final)


@lists_options(Hints)
class Prober:
    """Feed it a stream's bytes, in chunks of any size, until it is `done` or they run out."""

    def __init__(self, **hints: Unpack[Hints]) -> None:
        self._settings = check_hints(**hints) if hints else NO_HINTS
        self.reset()

    def reset(self) -> None:
        """Start on a new stream, with the same hints."""
        self._closed = False
        #: Bytes gather here until the opening gives an answer, or hands them to the group.
        self._head = b""
        self._group: GroupProber | None = None
        self._answer = self._settings.ordered()
        self._has_noise = False

    def feed(self, chunk: BytesLike) -> ProbingState:
        if self._closed:
            raise ClosedError("feed() after close(); call reset() to start on a new stream")
        data = chunk if type(chunk) is bytes else as_view(chunk)
        position = 0
        while not (self._answer or self._group) and position < len(data):
            piece = data[position : position + LONGEST_OPENING - len(self._head)]
            self._head += piece
            position += len(piece)
            while self._head.startswith(PADDING):
                self._head = self._head.removeprefix(PADDING)
            self._judge_head(final=False)
        if self._group and not self._answer:
            self._group.feed(data, position)
            self._answer = self._group.answer and self._conclude()
        if self._answer is None:
            return ProbingState.START
        return ProbingState.ITS_ME if self._answer.encoding else ProbingState.ERROR

    @property
    def done(self) -> bool:
        return self._answer is not None

    @property
    def result(self) -> Detection:
        """The best guess so far. Asking changes nothing."""
        return self._answer or self.__copy__()._conclude()

    def close(self) -> Detection:
        """Say that the stream has ended, and get the answer."""
        self._closed = True
        return self.result

    def candidates(self) -> list[Detection]:
        """The likeliest answers, best first, one for each different text."""
        first, *others = self.explain()
        return [first.detection, *(other.detection for other in others if other.valid)]

    def explain(self) -> list[Explanation]:
        """The leading candidates, with how well the bytes fit each."""
        twin = self.__copy__()
        result, group = twin._conclude(), twin._group
        if group and group.statistics and result.encoding:
            first, *others = group.statistics.explain()
            return [first._replace(detection=result), *others]
        return [Explanation(result, not (group and group.utf8_errors), 1.0, 0, 0, None)]

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin._group = self._group and self._group.copy()
        return twin

    def _judge_head(self, final: bool) -> None:
        opening = opening_of(self._head, self._settings, final)
        if opening is None:
            return
        self._answer = BINARY if opening.layout is Layout.BINARY else opening.detection
        if self._answer is None:
            self._group = GroupProber(
                self._settings, opening.layout is Layout.EBCDIC, Stop.FOR_GOOD
            )
            self._group.feed(self._head, opening.noise)
            self._has_noise = opening.noise > 0
        self._head = b""

    def _conclude(self) -> Detection:
        """Decide on what there is. This uses the Prober up."""
        if self._answer:
            return self._answer
        if self._group:
            answer = self._group.conclude(self._closed)
            return as_partial(answer) if self._has_noise else answer
        head = self._head
        self._judge_head(final=True)
        answer = self._conclude()
        is_refuted = answer.encoding and not decodes(head, answer.encoding)
        return as_partial(answer) if is_refuted else answer
