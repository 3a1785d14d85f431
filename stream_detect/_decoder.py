"""`Decoder`: bytes in, and text out as soon as it is safe. No I/O."""

from copy import deepcopy
from typing import Unpack

from stream_detect._decoding.bodies import AsciiBody, Body, EbcdicBody, KnownBody
from stream_detect._decoding.output import Output
from stream_detect._errors import BinaryDataError, ClosedError
from stream_detect._hints import NO_HINTS, BytesLike, Hints, as_view, check_hints
from stream_detect._model import ModelNotLoaded, is_loaded, load
from stream_detect._probers.opening import PADDING, Layout, judge_opening
from stream_detect._result import BINARY, SURE, Detection, Evidence, Replacements

_SLICE = 1 << 16
_PRINTABLE = bytes(range(32, 127)) + b"\t\n\r\x1b"


class Decoder:
    """Feed it a stream's bytes, in chunks of any size, and join the text that it returns.

    At most `max_hold` bytes wait for a decision. `mixed` follows moves between legacy encodings
    from line to line; moves to and from UTF-8 are always followed.
    """

    #: False makes a call raise `ModelNotLoaded`, and lose nothing, rather than block on loading.
    may_load_model = True
    #: False replaces and records binary data even at the start of the stream.
    refuse_binary = True

    def __init__(
        self,
        *,
        errors: str = "replace",
        max_hold: int = 1 << 16,
        mixed: bool = False,
        **hints: Unpack[Hints],
    ) -> None:
        if errors not in ("replace", "strict"):
            raise ValueError(f'errors must be "replace" or "strict", not {errors!r}')
        if not isinstance(max_hold, int) or max_hold < 0:
            raise ValueError(f"max_hold must be a number of bytes, not {max_hold!r}")
        self._settings = check_hints(**hints) if hints else NO_HINTS
        self._max_hold, self._mixed = max_hold, mixed
        self._output = Output(strict=errors == "strict")
        self._body: Body | None = None
        if ordered := self._settings.ordered():
            self._body = KnownBody(ordered, self._output, 0)
        #: Bytes that the opening or the body has not seen, and those that it has seen and left.
        self._unseen = self._waiting = b""
        self._received = self._flushed_at = 0
        self._closed = self._is_binary = False

    def feed(self, chunk: BytesLike) -> str:
        """Return the text that is safe so far."""
        if self._closed:
            raise ClosedError("feed() after close(); a new stream needs a new Decoder")
        data = chunk if type(chunk) is bytes else as_view(chunk).tobytes()
        if not data:
            return ""
        self._received += len(data)
        self._unseen += data
        return self.resume()

    def resume(self) -> str:
        """Go on without new bytes, as after a strict error."""
        self._take_unseen()
        return self._output.drain()

    def flush(self) -> str:
        """Decide now, and return all the complete characters that were held."""
        self._decide(final=self._closed)
        self._flushed_at = self._received
        return self._output.drain()

    def close(self) -> str:
        """Say that the stream has ended, and return the rest of its text."""
        self._closed = True
        self._decide(final=True)
        return self._output.drain(last_chance=True)

    @property
    def result(self) -> Detection:
        """The encoding of the latest text, or the best guess for what is held."""
        if self._is_binary:
            return BINARY
        if self._body and not self.held:
            result = self._body.result
            if self.replacements and result.evidence not in (Evidence.CALLER, Evidence.BOM):
                return result._replace(confidence=min(result.confidence, SURE / 2))
            return result
        twin = deepcopy(self)
        try:
            twin._decide(final=self._closed)
        except BinaryDataError:
            return BINARY
        except ModelNotLoaded:
            known = self._body.result if self._body else self._settings.plain_answer()
            return known._replace(confidence=0.0)
        return twin._body.result if twin._body else self._settings.plain_answer()

    @property
    def replacements(self) -> Replacements:
        return self._output.replacements

    @property
    def held(self) -> int:
        """How many bytes wait for a decision that `flush` would force."""
        if self._flushed_at == self._received or type(self._body) is KnownBody:
            return 0
        start = self._body.hold_start if self._body else None
        return len(self._unseen) + len(self._waiting) if start is None else self._received - start

    @property
    def holds_line(self) -> bool:
        """Whether a line end is among the bytes held."""
        if not self.held:
            return False
        ends = b"\r%" if type(self._body) is EbcdicBody else b"\n\r" if self._body else b"\n\r%"
        return any(end in self._waiting for end in ends) or any(
            any(end in piece.data for end in ends)
            or any(end in (piece.text or "") for end in "\n\r")
            for piece in self._output.queue
        )

    @property
    def in_opening(self) -> bool:
        """Whether all that is held is a printable opening, such as a prompt."""
        return not self._body and self.held > 0 and not self._waiting.translate(None, _PRINTABLE)

    @property
    def has_backlog(self) -> bool:
        """Whether `resume` has text or an error to give."""
        return self._output.has_backlog

    def __copy__(self) -> "Decoder":
        return deepcopy(self)

    def _need_model(self) -> None:
        if not (self.may_load_model or is_loaded()):
            raise ModelNotLoaded

    def _take_unseen(self) -> None:
        body = self._body or self._read_opening()
        if not body:
            return
        unseen, position = self._unseen, 0
        try:
            while True:
                piece = unseen[position : position + _SLICE]
                position += _SLICE
                body.notice(piece)
                self._waiting += piece
                self._decode(body, False, False)
                if position >= len(unseen):
                    break
        finally:
            self._unseen = unseen[position:]

    def _decode(self, body: Body, force: bool, final: bool) -> None:
        start = body.offset
        try:
            body.decode(self._waiting, force, final, self._need_model)
        finally:
            self._waiting = self._waiting[body.offset - start :]

    def _decide(self, final: bool) -> None:
        self._take_unseen()
        if not self._body and not final and not self._waiting.strip(b"\0"):
            self._release_nuls()
        elif body := self._body or self._end_opening(True, final):
            self._decode(body, True, final)

    def _read_opening(self) -> Body | None:
        limit = max(self._max_hold, 8)
        while True:
            room = limit - len(self._waiting) if len(self._waiting) < limit else 1
            self._waiting += self._unseen[:room]
            self._unseen = self._unseen[room:]
            is_full = len(self._waiting) >= limit
            if is_full and not self._waiting.strip(b"\0"):
                self._release_nuls()
            elif (body := self._end_opening(is_full, False)) or not self._unseen:
                return body

    def _release_nuls(self) -> None:
        """NULs say nothing about what follows, so let them go, and keep wide units aligned."""
        count = len(self._waiting) // 4 * 4
        self._output.add_text("\0" * count)
        self._waiting = self._waiting[count:]

    def _end_opening(self, force: bool, final: bool) -> Body | None:
        nuls = len(self._waiting) - len(self._waiting.lstrip(b"\0"))
        head = self._waiting[nuls - nuls % len(PADDING) :]
        try:
            opening = judge_opening(head, self._settings, force=force, final=final)
        except ModelNotLoaded:
            self._need_model()
            load()
            return self._end_opening(force, final)
        if opening is None:
            return None
        layout = opening.detection or opening.layout
        offset = self._received - len(self._unseen) - len(self._waiting)
        if layout is Layout.BINARY and self.refuse_binary:
            self._is_binary, self._unseen = True, b""
            raise BinaryDataError(
                "the stream starts with binary data, not text; to decode it anyway, pass encoding="
            )
        if layout is Layout.EBCDIC:
            self._body = EbcdicBody(self._settings, self._output, offset, self._max_hold)
        elif layout is Layout.BINARY or layout is Layout.ASCII:
            self._body = AsciiBody(
                self._settings, self._output, offset, self._max_hold, self._mixed
            )
        else:
            assert isinstance(layout, Detection)
            self._body = KnownBody(layout, self._output, offset)
        self._body.notice(self._waiting)
        return self._body
