"""No input makes the work or the waiting grow faster than itself."""

import random

from samples import TEXTS

import stream_detect as sd
from stream_detect._probers.emission import scorer


def samples_in(data):
    before = scorer().samples_scored
    text = sd.read(data).text
    return scorer().samples_scored - before, text


def test_short_lines_that_fit_nothing_are_not_all_scored():
    chance = random.Random(0)
    lines = [bytes(chance.choices(range(0xC0, 0x100), k=2)) + b"\n" for _ in range(20_000)]
    samples, text = samples_in(b"".join(lines))
    assert samples < len(lines) / 5
    assert text.count("\n") == len(lines)


def test_a_new_encoding_is_still_found_after_such_lines():
    chance = random.Random(0)
    junk = b"".join(bytes(chance.choices(range(0xC0, 0x100), k=2)) + b"\n" for _ in range(5000))
    line = TEXTS["ja"] + "\n"
    assert sd.read(junk + line.encode("cp932") * 3).text.endswith(line * 2)


def test_one_stray_byte_costs_the_utf8_after_it_no_more_than_one_hold():
    rows = "".join(f"{number};é\n" for number in range(50_000))
    decoder = sd.Decoder()
    assert decoder.feed(b"1;\xa6\n" + rows.encode()).endswith(rows)
    assert samples_in(b"1;\xa6\n" + rows.encode())[0] < 100
