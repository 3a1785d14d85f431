"""`Prober`: the engine, stopped as soon as it has settled on an encoding."""

from copy import deepcopy
from typing import Self, Unpack

from stream_detect._decoding.engine import Engine
from stream_detect._decoding.explanations import candidates, explanations
from stream_detect._errors import ClosedError
from stream_detect._hints import BytesLike, Hints, as_view, check_hints, lists_options
from stream_detect._layout.scanning import first_high, next_sign
from stream_detect._result import BINARY, Detection, Explanation, ProbingState
from stream_detect._settings import NO_HINTS

#: The engine is asked whether it has settled after each LF and at every so many bytes, not after
#: each chunk, so that chunks make no difference. It is also asked as soon as a BOM could be whole.
_STRIDE, _LONGEST_BOM = 64, 4
#: Bytes that are copied out of a buffer at once.
_SLICE = 1 << 16


@lists_options(Hints)
class Prober:
    """Feed it a stream's bytes, in chunks of any size, until it is `done` or they run out."""

    def __init__(self, **hints: Unpack[Hints]) -> None:
        self._settings = check_hints(**hints) if hints else NO_HINTS
        self.reset()

    def reset(self) -> None:
        """Start on a new stream, with the same hints."""
        self._closed = False
        self._engine = Engine(self._settings, False)
        self._size = 0
        self._answer = self._settings.ordered

    def feed(self, chunk: BytesLike) -> ProbingState:
        if self._closed:
            raise ClosedError("feed() after close(); call reset() to start on a new stream")
        data = chunk if type(chunk) is bytes else as_view(chunk)
        for start in range(0, len(data), _SLICE):
            if self._answer:
                break
            self._feed_slice(bytes(data[start : start + _SLICE]))
        if self._answer is None:
            return ProbingState.START
        return ProbingState.ITS_ME if self._answer.encoding else ProbingState.ERROR

    @property
    def done(self) -> bool:
        return self._answer is not None

    @property
    def result(self) -> Detection:
        """The best guess so far. Asking changes nothing."""
        return self._answer or self._concluded().result

    def close(self) -> Detection:
        """Say that the stream has ended, and get the answer."""
        if not (self._closed or self._answer):
            self._engine.finish()
        self._closed = True
        return self.result

    def candidates(self) -> list[Detection]:
        """The likeliest answers, best first, one for each different text."""
        engine = self._concluded()
        return candidates(self._answer or engine.result, engine.legacy)

    def explain(self) -> list[Explanation]:
        """The leading candidates, with how well the bytes fit each."""
        engine = self._concluded()
        return explanations(self._answer or engine.result, engine.legacy)

    def __copy__(self) -> Self:
        return deepcopy(self)

    def _feed_slice(self, data: bytes) -> None:
        engine, start = self._engine, 0
        while start < len(data) and not self._answer:
            stride = _LONGEST_BOM if self._size < _LONGEST_BOM else _STRIDE
            asked_from = start
            if self._size >= _STRIDE and not (engine.held or engine.is_settled()):
                # ASCII settles nothing.
                asked_from = next_sign(data, start, first_high(data, start, len(data)))
            end = asked_from + stride - (self._size + asked_from - start) % stride
            end = data.find(b"\n", asked_from, end) + 1 or end
            piece, start = data[start:end], end
            self._size += len(piece)
            engine.receive(piece)
            engine.run()
            is_due = self._size % stride == 0 or piece.endswith(b"\n")
            if engine.is_binary():
                self._answer = BINARY
            elif is_due and engine.is_settled():
                self._answer = engine.answer()

    def _concluded(self) -> Engine:
        """The engine as it would be if the stream ended here."""
        if self._closed or self._answer:
            return self._engine
        engine = deepcopy(self._engine)
        engine.finish()
        return engine
