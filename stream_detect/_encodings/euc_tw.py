"""EUC-TW: a pair of high bytes is in plane 1 of CNS 11643, and 8E names a plane for one pair."""

import re

from stream_detect._encodings.charsets import CNS_11643, SEVEN_BITS
from stream_detect._encodings.reading import RunReader, Stretch, unfinished

_RUN = re.compile(
    rb"(?P<ascii>[\x00-\x7f]+)"
    rb"|(?P<pairs>(?:[\xa1-\xfe][\xa1-\xfe])++)"
    rb"|(?P<plane>\x8e[\xa1-\xb0][\xa1-\xfe]{2})"
    rb"|(?P<partial>\x8e(?:[\xa1-\xb0][\xa1-\xfe]?)?|[\xa1-\xfe])"
)


class EucTwReader(RunReader):
    __slots__ = ()

    def _step(self, data: bytes, start: int, final: bool) -> Stretch:
        match = _RUN.match(data, start)
        if not match:
            return "", start, 1
        run = match[0]
        if match.lastgroup == "ascii":
            return run.decode("ascii"), match.end(), 0
        if match.lastgroup == "pairs":
            return CNS_11643[1].read(run.translate(SEVEN_BITS), start)
        if match.lastgroup == "plane":
            text, end, fault = CNS_11643[run[1] - 0xA0].read(
                run[2:].translate(SEVEN_BITS), start + 2
            )
            return ("", start, len(run)) if fault else (text, end, 0)
        if match.end() == len(data):
            return unfinished(data, start, final)
        return "", start, len(run)
