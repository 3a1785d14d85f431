"""Prober and Decoder give one answer however the input is cut, and account for every fault."""

import pickle

import stream_detect as sd
from fuzz._inputs import spliced
from tests.core.test_escapes import PIECES as ESCAPES
from tests.encodings.test_readers import FRAGMENTS, SAMPLE

ENCODINGS = ("utf-8", "cp1252", "cp1251", "cp932", "gb18030", "utf-16-le", "iso2022_jp", "cp500")
PIECES = [
    *FRAGMENTS,
    *ESCAPES,
    b"an ordinary line of ASCII\n",
    b"<meta charset=koi8-r>",
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\xed\xa0\xbd\xed\xb8\x8a", b"\0", b"\r\n"),
    *("a wide line\r\n".encode(name) for name in ("utf-16-le", "utf-16-be")),
    *(line.encode(name, "ignore") for name in ENCODINGS for line in SAMPLE.splitlines(True)),
]
CONTENT_TYPES = [None, None, "text/html", "text/plain; charset=utf-8", "text/csv; charset=latin1"]


def fed(receiver, data, size):
    """The receiver after a pickle in mid-stream, and what each call returned."""
    returned = []
    for number, start in enumerate(range(0, len(data), size)):
        if number == 3:
            receiver = pickle.loads(pickle.dumps(receiver))
        returned.append(receiver.feed(data[start : start + size]))
    return receiver, [*returned, receiver.close()]


def decoded(data, size, **options):
    try:
        decoder, texts = fed(sd.Decoder(**options), data, size)
    except sd.BinaryDataError:
        return None
    text = "".join(texts)
    assert text.count("\ufffd") >= decoder.replacements.total
    for offset, value in decoder.replacements:
        assert data[offset : offset + len(value)] == value
    return text, decoder.replacements


def check(source):
    content_type = source.PickValueInList(CONTENT_TYPES)
    options = {"mixed": source.ConsumeBool(), "max_hold": source.PickValueInList([1 << 16, 40])}
    size = source.ConsumeIntInRange(1, 40)
    data = spliced(source, PIECES)
    sizes = size, len(data) + 1

    cut, whole = (decoded(data, size, content_type=content_type, **options) for size in sizes)
    assert cut == whole
    cut, whole = (fed(sd.Prober(content_type=content_type), data, size)[1][-1] for size in sizes)
    assert cut == whole
    result = sd.detect(data, content_type=content_type)
    assert 0 <= result.confidence <= 1
    data.decode(result.encoding or "ascii", "replace")
