"""The searches that go by blocks, against plain Python, on every side of a block's edge."""

import random
import re

import pytest
from logs import ODDITIES
from samples import LOG_LINE, TEXTS

from stream_detect._decoding.engine import answer_for
from stream_detect._layout import scanning
from stream_detect._layout.plain import plain_encoding
from stream_detect._probers.utf8 import valid_end
from stream_detect._settings import NO_HINTS

MALFORMED = [
    *(b"\x80", b"\xbf", b"\xc0\x80", b"\xc1\xbf", b"\xc3", b"\xe2\x82", b"\xe0\x9f\xbf"),
    *(b"\xed\xa0\x80", b"\xf0\x8f\xbf\xbf", b"\xf0\x9f\x98", b"\xf4\x90\x80\x80"),
    *(b"\xf5\x80\x80\x80", b"\xff"),
]
EXTREMES = "a\x7f\x80\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff"
SIGN = re.compile(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]|\x1b(?!\[)|~(?=\{|\Z)")


def planted(pieces, filler=b"plain text\t\r\n"):
    """(data, start, stop), with a piece at each distance from the start over two blocks or more."""
    chance = random.Random(0)
    for distance in range(270):
        for piece in pieces:
            start = chance.randrange(4)
            data = bytes(chance.choices(filler, k=start + distance)) + piece
            ends = len(data) - 1, len(data), len(data) + chance.randrange(140)
            data += filler[:1] * chance.randrange(3) + chance.choice(pieces) + filler[:1] * 140
            yield data, start, max(start, chance.choice([*ends, len(data)]))


def codec_valid_end(data, start, stop):
    try:
        data[start:stop].decode()
    except UnicodeDecodeError as error:
        return start + error.start
    return stop


@pytest.mark.parametrize("alphabet", ["a", "я", "語", "😊", EXTREMES], ids=ascii)
def test_valid_utf8_ends_where_the_codec_says(alphabet):
    chance = random.Random(0)
    text = "".join(chance.choices(alphabet, k=150)).encode()
    for distance in range(150):
        for piece in b"", *MALFORMED:
            start = chance.randrange(4)
            data = b"\xf0" * start + b"a" * (distance % 5) + text[:distance] + piece + text
            for stop in len(data), min(start + distance + chance.randrange(8), len(data)):
                assert valid_end(data, start, stop) == codec_valid_end(data, start, stop), data


def test_high_bytes_are_found_and_counted():
    for data, start, stop in planted([b"\x7f", b"\x80", b"\xff\xc3"]):
        highs = [at for at in range(start, stop) if data[at] > 127]
        assert scanning.first_high(data, start, stop) == min(highs, default=stop)
        assert scanning.count_high(data, start, stop) == len(highs)


def test_the_next_sign_is_found():
    pieces = [b"\0", b"\x08", b"\x0b", b"\x0e", b"\x1f", b"\x1b[", b"\x1b$", b"~", b"~{", b"\xfe"]
    for data, start, stop in planted(pieces):
        match = SIGN.search(data, start, stop)
        assert scanning.next_sign(data, start, stop) == (match.start() if match else stop)


def test_the_next_marker_is_found():
    chance = random.Random(0)
    for data, start, stop in planted([b"\0", b"\x04", b"\n\x04", b"\x0e", b"\x1b$", b"~{"]):
        nuls_from = chance.choice([0, chance.randrange(len(data))])
        markers = (
            at
            for at in map(re.Match.start, SIGN.finditer(data, start, stop))
            if data[at] in b"\x0e\x1b~"
            or (at >= nuls_from and (not data[at] or at < start + 2 or 10 in data[at - 2 : at]))
        )
        assert scanning.next_marker(data, start, stop, start, nuls_from) == next(markers, stop)


@pytest.mark.parametrize("line_feed", [b"\n\0", b"\0\n"])
def test_the_next_doubtful_unit_is_found(line_feed):
    pieces = [b"\n\0", b"\0\n", b"\n\x4e", b"\xff\xfe", b"\xfe\xff", b"\xff\xff"]
    # FEFE is no character, so it costs nothing to stop there too.
    marks = b"\xff\xfe", b"\xfe\xff", b"\xfe\xfe"
    for data, start, stop in planted(pieces, b"a\0\x04"):
        units = {at: data[at : at + 2] for at in range(start, stop - 1, 2)}
        doubtful = (
            at for at, unit in units.items() if unit in marks or (10 in unit and unit != line_feed)
        )
        expected = next(doubtful, stop - (stop - start) % 2)
        assert scanning.next_doubtful_unit(data, start, stop, line_feed == b"\0\n") == expected


def test_ordinary_text_is_plain():
    assert plain_encoding(LOG_LINE.encode()) == "ascii"
    assert plain_encoding(b"\x1b[31m" + TEXTS["ja"].encode()) == "utf-8"
    assert plain_encoding(TEXTS["fr"].encode("cp1252")) is None


def test_a_plain_answer_is_the_engines():
    pieces = [
        *ODDITIES,
        *(text[:size].encode() for text in TEXTS.values() for size in (1, 3, 200)),
        *(b"@", b"KK@k@", b"%PDF-1.4", b"GIF89a", b"BZh9", b"RIFF", b"# coding: gbk\n", b"\x7f"),
        *(b"<?xml version='1.0' encoding='big5'?>", b'@charset "gbk";', b"\t", b"\x0c", b"12"),
    ]
    answers = {"ascii": NO_HINTS.plain_answer, "utf-8": NO_HINTS.utf8_answer}
    chance, seen = random.Random(0), set()
    for _ in range(3000):
        data = b"".join(chance.choices(pieces, k=chance.randrange(1, 5)))
        seen.add(name := plain_encoding(data))
        if name:
            assert answer_for(data, NO_HINTS) == answers[name], data
    assert seen == {"ascii", "utf-8", None}
