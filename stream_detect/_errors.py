"""Every error that the library raises on purpose."""


class StreamDetectError(Exception):
    """The base of our errors."""


class UnknownEncodingError(StreamDetectError, LookupError, ValueError):
    """A hint names something that is not a text encoding."""


class ClosedError(StreamDetectError, ValueError):
    """`feed` was called after `close`."""


class BinaryDataError(StreamDetectError, ValueError):
    """The stream starts with data that is not text."""


class LineTooLongError(StreamDetectError, ValueError):
    """A line is longer than `max_line`. It is skipped, and iteration can go on."""


class PositionError(StreamDetectError, ValueError):
    """A saved position or a state file is damaged, of an unknown version, or in use."""


class GapError(StreamDetectError):
    """Lines of the log at `path` may be missing. Iteration can go on after them."""

    path: str = ""


class ModelError(StreamDetectError):
    """The installed model file is missing or damaged."""


class DecodeError(StreamDetectError, UnicodeDecodeError):
    """Under `errors="strict"`, bytes that nothing explains. Decoding can go on after them.

    `object` holds those bytes, `offset` their place in the stream, and `text` whatever
    came before them and has not been delivered.
    """

    offset: int = 0
    text: str = ""

    def __reduce__(self) -> tuple[object, ...]:
        # Stated, because Dask's way of pickling exceptions would otherwise lose the bytes.
        return type(self), self.args, self.__dict__

    def __str__(self) -> str:
        return (
            f"{self.object.hex(' ')} at byte {self.offset} is not valid {self.encoding}; "
            'pass errors="replace" to mark it and go on, or encoding= if you know better'
        )
