"""`Span`: what the core emits."""

import re
from io import BytesIO
from itertools import accumulate

from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import EBCDIC, INDEX
from stream_detect._layout.bom import MARKS
from stream_detect._result import Detection, Replacement

#: In these, the byte 0A is a line feed and nothing else is.
_WITH_PLAIN_LF = {"ascii", *INDEX.keys() - EBCDIC}


class Span:
    """Contiguous bytes in one encoding, and their text. It may hold many lines, or part of one."""

    def __init__(
        self,
        offset: int,
        data: bytes,
        text: str,
        detection: Detection,
        faults: tuple[Replacement, ...] = (),
    ) -> None:
        self.offset, self.data, self.text = offset, data, text
        #: Its encoding states the byte order.
        self.detection = detection
        self.faults = faults

    @property
    def end(self) -> int:
        return self.offset + len(self.data)

    @property
    def is_bom(self) -> bool:
        return not self.text and self.data in MARKS

    def is_sound(self) -> bool:
        """Whether all its bytes are text."""
        return len(self.text) > 0 and not self.faults

    def named(self, detection: Detection) -> "Span":
        return Span(self.offset, self.data, self.text, detection, self.faults)

    def moved(self, distance: int) -> "Span":
        faults = tuple([Replacement(offset + distance, value) for offset, value in self.faults])
        return Span(self.offset + distance, self.data, self.text, self.detection, faults)

    def ends(self, characters: str) -> list[int]:
        """The stream offsets just past each of these characters in the text."""
        offset, data, text = self.offset, self.data, self.text
        present = [character for character in characters if character in text]
        if not present:
            return []
        encoding = self.detection.encoding or "ascii"
        if present == ["\n"] and encoding in _WITH_PLAIN_LF and not self.faults:
            ends = list(accumulate(map(len, BytesIO(data)), initial=offset))
            return ends[1:] if text[-1] == "\n" else ends[1:-1]
        if len(text) == len(data):
            pattern = f"[{re.escape(''.join(present))}]"
            return [offset + match.end() for match in re.finditer(pattern, text)]
        spellings = (character.encode(encoding, "replace") for character in present)
        matches = re.finditer(b"|".join(map(re.escape, spellings)), data)
        ends = [offset + match.end() for match in matches]
        count = sum(map(text.count, present))
        if len(ends) != count:
            ends = self._true_ends(ends, characters)
        # A character that was cut between spans, or came from an error handler, has no bytes here.
        return ends[:count] + [self.end] * (count - len(ends))

    def _true_ends(self, candidates: list[int], characters: str) -> list[int]:
        """Leave out the matches that are part of some other character."""
        reader = reader_for(self.detection.encoding or "ascii")
        position, ends = self.offset, []
        for end in candidates:
            piece = self.data[position - self.offset : end - self.offset]
            text, consumed, _ = reader.decode(piece, False)
            position += consumed
            if position == end and text.endswith(tuple(characters)):
                ends.append(end)
        return ends


def joined(spans: list[Span], detection: Detection) -> Span:
    """For sound spans that follow each other."""
    data, text = b"".join([span.data for span in spans]), "".join([span.text for span in spans])
    return Span(spans[0].offset, data, text, detection)
