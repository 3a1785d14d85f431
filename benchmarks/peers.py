"""The detectors that we measure against, each as a function from bytes to a name."""

import cchardet
import chardet
import chardetng_py
import charset_normalizer

import stream_detect


def _charset_normalizer(data):
    best = charset_normalizer.from_bytes(data).best()
    return best and best.encoding


def ours(data):
    return stream_detect.detect(data).encoding


def glue_line(line):
    """What a user would write for a log: try UTF-8, and else ask chardetng."""
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode(chardetng_py.detect(line), "replace")


PEERS = {
    "chardet": lambda data: chardet.detect(data)["encoding"],
    "chardetng": lambda data: chardetng_py.detect(data, allow_utf8=True),
    "cchardet": lambda data: cchardet.detect(data)["encoding"],
    "charset-normalizer": _charset_normalizer,
}
