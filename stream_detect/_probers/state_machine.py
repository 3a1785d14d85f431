"""The coding state machine: whether bytes are well formed in a multi-byte encoding.

Python's codec is the machine. This module keeps its state from one block to the next.
"""

from functools import cache
from typing import NamedTuple

from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._encodings.records import BROWSER_CODECS, ENCODINGS


class MachineState(NamedTuple):
    #: The start of a character that the last block cut in two.
    partial: bytes = b""
    #: The number of malformed sequences so far.
    malformed: int = 0
    #: A hash of the text so far, which is equal for encodings that have read the bytes alike.
    text_hash: int = 0


START = MachineState()


@cache
def _reader(record: int, browser: bool) -> Reader:
    name = ENCODINGS[record].name
    # Where the browsers' reading has a record of its own, that one must win to be named.
    return reader_for(name, browser=browser and name not in BROWSER_CODECS.values())


def advance(
    state: MachineState, record: int, data: bytes, browser: bool, final: bool, give_up: bool
) -> tuple[MachineState, str | None]:
    """The state after `data`, and its text. With `give_up`, malformed data has no text."""
    reader, data = _reader(record, browser), state.partial + data
    text, consumed, malformed = reader.read(data, False)
    if malformed:
        if give_up:
            return MachineState(b"", state.malformed + 1), None
        text, consumed, found = reader.decode(data, False)
        malformed = len(found)
    malformed += state.malformed + (final and consumed < len(data))
    return MachineState(data[consumed:], malformed, hash((state.text_hash, text))), text
