"""`Decoder`: bytes in, and text out as soon as it is safe. No I/O."""

from copy import deepcopy
from typing import Unpack

from stream_detect._decoding.engine import DEFAULT_MAX_HOLD, Engine
from stream_detect._errors import BinaryDataError, ClosedError, DecodeError
from stream_detect._hints import BytesLike, DecoderOptions, Hints, as_view, lists_options
from stream_detect._result import Detection, Replacements
from stream_detect._streams.replies import encode_reply


@lists_options(DecoderOptions)
class Decoder:
    """Feed it a stream's bytes, in chunks of any size, and join the text that it returns.

    At most `max_hold` bytes wait for a decision. The encoding may change at any line; `mixed`
    says to expect that often between legacy encodings.
    """

    def __init__(
        self,
        *,
        errors: str = "replace",
        max_hold: int = DEFAULT_MAX_HOLD,
        mixed: bool = False,
        **hints: Unpack[Hints],
    ) -> None:
        self._engine = Engine(errors=errors, max_hold=max_hold, mixed=mixed, **hints)
        #: An error waits for the call after the one that returns the text before it.
        self._error: DecodeError | BinaryDataError | None = None
        self._closed = False

    def feed(self, chunk: BytesLike) -> str:
        """Return the text that is safe so far."""
        if self._closed:
            raise ClosedError("feed() after close(); a new stream needs a new Decoder")
        data = chunk if type(chunk) is bytes else as_view(chunk).tobytes()
        if not data:
            return ""
        self._engine.receive(data)
        return self.resume()

    def resume(self) -> str:
        """Go on without new bytes, as after a strict error."""
        if error := self._error:
            self._error = None
            raise error
        texts: list[str] = []
        try:
            self._engine.read_into(texts)
        except (DecodeError, BinaryDataError) as error:
            if not any(texts):
                raise
            self._error = error
        return "".join(texts)

    def flush(self) -> str:
        """Decide now, and return all the complete characters that were held."""
        self._engine.flush()
        return self.resume()

    def close(self) -> str:
        """Say that the stream has ended, and return the rest of its text."""
        self._closed = True
        self._engine.end()
        text = self.resume()
        if error := self._error:
            self._error = None
            if isinstance(error, DecodeError):
                # There may be no next call, so the error carries the text.
                error.text = text
            raise error
        return text

    def encode(self, text: str, errors: str = "strict") -> bytes:
        """A reply in the peer's encoding, with no BOM; UTF-8 if it has sent only ASCII."""
        return encode_reply(text, errors, self._engine)

    @property
    def result(self) -> Detection:
        """The encoding of the latest text, or a guess for what is held. Once closed, of all."""
        return self._engine.result

    @property
    def encodings(self) -> dict[str, int]:
        """How many bytes were read in each encoding, most first."""
        return self._engine.encodings

    @property
    def replacements(self) -> Replacements:
        return self._engine.replacements

    @property
    def held(self) -> int:
        """How many bytes wait for a decision that `flush` would force."""
        return self._engine.held

    @property
    def holds_line(self) -> bool:
        """Whether a line end is among the bytes held."""
        return self._engine.holds_line

    @property
    def has_backlog(self) -> bool:
        """Whether `resume` has text or an error to give."""
        return self._error is not None or self._engine.has_backlog

    def __copy__(self) -> "Decoder":
        return deepcopy(self)
