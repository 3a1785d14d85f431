"""`partial_after`: the last words of a program that never ended its line."""

import pytest
from aio_support import CHINESE, RUSSIAN, append, take
from log_shipper import expect
from log_support import write

import stream_detect as sd

pytestmark = pytest.mark.usefixtures("in_folder")


def bounds(shipper):
    return [(line.offset, line.end) for line in shipper.lines]


def test_it_is_off_by_default(start, log):
    append(log, b"FATAL")
    expect(start(), seconds=30)


def test_it_takes_that_much_silence(start, log):
    shipper = start(partial_after=3)
    for part in b"first\nFA", b"T", b"AL":
        append(log, part)
        shipper.catch_up(2)
    expect(shipper, "FATAL", seconds=2)
    assert bounds(shipper) == [(0, 6), (6, 11)]


@pytest.mark.parametrize("stops", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        (["\n"], []),
        (["\r\n\n"], [""]),
        (["\r", "\n"], []),
        ([" and more\n"], [" and more"]),
        ([" and", " more", "\n"], [" and", " more"]),
    ],
)
def test_the_rest_is_another_line_unless_it_is_only_the_ending(
    start, log, rest, expected, encoding, stops
):
    append(log, f"{RUSSIAN}\n{RUSSIAN}".encode(encoding))
    shipper = start(partial_after=1, encoding=None)
    for part in [*rest, "next\n"]:
        shipper.catch_up(3)
        if stops:
            shipper.stop()
            shipper.start()
        append(log, part.encode(encoding))
    shipper.catch_up(3)
    assert [line.text for line in shipper.lines] == [RUSSIAN, RUSSIAN, *expected, "next"]
    data = log.read_bytes()
    for line in shipper.lines:
        assert data[line.offset : line.end].decode(encoding).strip("\r\n") == line.text


@pytest.mark.parametrize("is_first_line", [False, True])
@pytest.mark.parametrize("is_told", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_it_never_ends_inside_a_character(start, log, encoding, is_told, is_first_line):
    before = [CHINESE] * (not is_first_line)
    data = "\n".join([*before, CHINESE + "好\n"]).encode(encoding)
    cut = len("\n".join([*before, CHINESE + "好"]).encode(encoding)) - 1
    append(log, data[:cut])
    shipper = start(partial_after=1, encoding=encoding if is_told else None)
    expect(shipper, *before, CHINESE)
    append(log, data[cut:])
    expect(shipper, "好")
    assert shipper.lines[-2].end == shipper.lines[-1].offset


def test_the_first_half_of_a_files_first_letter_waits(start, log):
    append(log, b"first\ncaf\xc3")
    expect(shipper := start(partial_after=1, encoding=None), "first", "caf")
    append(log, b"\xa9\n")
    expect(shipper, "é")


@pytest.mark.parametrize("keepends", [False, True])
@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([b"one", b"<END>two<END>"], ["one", "two<END>"]),
        ([b"one<E", b"ND>two<END>"], ["one<E", "two<END>"]),
        ([b"one<E", b"ra<END>"], ["one<E", "ra<END>"]),
        ([b"a", b"b", b"longer<END>"], ["a", "b", "longer<END>"]),
    ],
)
def test_a_delimiter_of_several_characters(start, log, parts, expected, keepends):
    shipper = start(partial_after=1, delimiter="<END>", keepends=keepends)
    for part in parts:
        append(log, part)
        shipper.catch_up(3)
    texts = [text if keepends else text.removesuffix("<END>") for text in expected]
    assert [line.text for line in shipper.lines] == texts


def test_it_ends_an_event(start, log):
    append(log, b"2027 FATAL\n  at one\n  at tw")
    expect(start(partial_after=0.5, multiline="2027"), "2027 FATAL\n  at one\n  at tw")


def test_many_files_each_remember_their_cut(start):
    for number in range(40):
        append(f"{number}.log", b"FATAL")
    expect(shipper := start(partial_after=1), *["FATAL"] * 40)
    for number in range(40):
        write(f"{number}.log", "")
    expect(shipper)


@pytest.mark.anyio
async def test_tail_resumes_after_it(log):
    append(log, b"FATAL")
    async with sd.tail(log, partial_after=0.01) as stream:
        assert await take(stream, 1) == ["FATAL"]
    append(log, b"\nnext\n")
    async with sd.tail(log, position=stream.position) as stream:
        assert await take(stream, 1) == ["next"]
    with pytest.raises(ValueError, match="partial_after"):
        sd.follow("*.log", partial_after=-1)
