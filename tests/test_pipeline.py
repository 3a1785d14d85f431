"""Lines, records and deadlines, with no I/O and no real clock."""

import math
import re

import pytest
from aio_support import FRENCH, JAPANESE, RUSSIAN, cut
from hypothesis import given, settings
from hypothesis import strategies as st

import stream_detect as sd
from stream_detect._decoding.engine import Event
from stream_detect._streams.pipeline import LinePipeline, TextPipeline

TOO_LONG = "<too long>"


@pytest.fixture(autouse=True, scope="module")
def model():
    sd.preload()


def drain(pipeline):
    taken = []
    while True:
        try:
            event = pipeline.next_event()
        except sd.LineTooLongError:
            event = [TOO_LONG]
        if event in (Event.NEED_DATA, Event.END):
            return taken
        if isinstance(event, list):
            has_records = getattr(pipeline, "wants_records", False) and event != [TOO_LONG]
            taken += pipeline.batch.records() if has_records else event


def feed(pipeline, data):
    pipeline.receive(data)
    return drain(pipeline)


def split(chunks, records=False, **options):
    pipeline = LinePipeline(max_delay=math.inf, **options)
    pipeline.wants_records = records
    taken = [line for chunk in chunks if chunk for line in feed(pipeline, chunk)]
    pipeline.end()
    return taken + drain(pipeline)


@settings(derandomize=True, max_examples=1000, deadline=None)
@given(
    st.text("aя上\r\n", max_size=24),
    st.sampled_from(["utf-8", "utf-16-le", "gb18030"]),
    st.sampled_from([None, "\n", "\r\n", "я", "aa", "a\na"]),
    st.integers(1, 30),
    st.booleans(),
    st.integers(1, 12),
)
def test_any_cuts_give_the_lines_of_the_whole(text, encoding, delimiter, size, keepends, max_line):
    expected = []
    ending = delimiter or r"\r\n?|\n"
    for match in re.finditer(rf"(?s)(.*?)({ending}|\Z)", text):
        if len(match[1]) > max_line:
            expected.append(TOO_LONG)
        elif match[0]:
            offset, end = (len(text[:index].encode(encoding)) for index in match.span())
            expected.append(sd.Line(match[0 if keepends else 1], offset, end, encoding, 1.0))
    chunks = cut(text.encode(encoding), size)
    options = {"encoding": encoding, "delimiter": delimiter, "keepends": keepends}
    assert split(chunks, True, max_line=max_line, **options) == expected
    texts = [getattr(line, "text", line) for line in expected]
    assert split(chunks, max_line=max_line, **options) == texts


@pytest.mark.parametrize("size", [1, 7, 100, 1 << 20])
def test_each_record_decodes_to_its_line_whatever_the_writer(size):
    writers = [(RUSSIAN, "cp1251"), ("plain", "ascii"), (JAPANESE, "utf-8"), (FRENCH, "utf-16-le")]
    data = b"".join(f"{text}\r\n".encode(encoding) for text, encoding in writers * 3)
    records = split(cut(data, size), True)
    assert [(line.text, line.encoding) for line in records] == writers * 3
    for line in records:
        assert data[line.offset : line.end].decode(line.encoding) == line.text + "\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "utf-32-le"])
def test_a_record_leaves_out_the_bom(encoding):
    data = f"\ufeff{RUSSIAN}\n".encode(encoding)
    (line,) = split([data], True)
    assert data[line.offset : line.end].decode(line.encoding) == f"{RUSSIAN}\n"


def test_records_of_more_lines_than_a_batch_holds():
    records = split([b"ab\n" * 9000], True)
    assert records == [sd.Line("ab", 3 * n, 3 * n + 3, "ascii", 1.0) for n in range(9000)]


@pytest.mark.parametrize("keepends", [False, True])
def test_only_cr_and_lf_end_a_line(keepends):
    line = "a\fb\vc\x1cd\x85e\u2028f\u2029g"
    assert split([line.encode()], keepends=keepends, encoding="utf-8") == [line]


def test_a_final_cr_delivers_the_line_and_swallows_the_next_lf():
    pipeline = LinePipeline(max_delay=1, encoding="ascii")
    assert feed(pipeline, b"one\r") == ["one"]
    assert feed(pipeline, b"\ntwo\n") == ["two"]


def test_with_keepends_a_final_cr_waits():
    pipeline = LinePipeline(max_delay=1, keepends=True, encoding="ascii")
    assert feed(pipeline, b"one\r") == []
    assert feed(pipeline, b"\n") == ["one\r\n"]


def test_an_endless_line_is_reported_once_before_it_ends():
    pipeline = LinePipeline(max_delay=1, max_line=10)
    assert feed(pipeline, b"ok\n" + b"x" * 11) == ["ok", TOO_LONG]
    assert (feed(pipeline, b"x" * 1000), pipeline.skipping, pipeline.offset()) == ([], True, 3)
    assert feed(pipeline, b"x\nnext\n") == ["next"]
    assert (pipeline.skipping, pipeline.offset(1), pipeline.offset()) == (False, 1016, 1021)


@pytest.mark.parametrize("delimiter", ["", b"\0"])
def test_a_bad_delimiter_is_refused(delimiter):
    with pytest.raises((TypeError, ValueError), match="delimiter"):
        sd.iter_lines([], delimiter=delimiter)


def test_the_clock_starts_with_a_complete_line_and_more_bytes_do_not_restart_it():
    pipeline = LinePipeline(max_delay=2)
    assert (feed(pipeline, b"caf\xe9"), pipeline.deadline(10)) == ([], math.inf)
    assert (feed(pipeline, b"\n"), pipeline.deadline(20)) == ([], 22)
    assert (feed(pipeline, b"."), pipeline.deadline(21)) == ([], 22)
    pipeline.flush()
    assert (drain(pipeline), pipeline.deadline(22)) == (["café"], math.inf)


def test_a_deadline_that_passed_unwatched_allows_one_last_look():
    pipeline = LinePipeline(max_delay=2)
    feed(pipeline, b"caf\xe9\n")
    assert pipeline.deadline(0) == 2
    last_look = pipeline.deadline(50)
    assert 50 < last_look < 50.1
    assert pipeline.deadline(60) == last_look


def test_a_prompt_has_a_short_deadline_of_its_own():
    pipeline = TextPipeline(max_delay=math.inf)
    text = feed(pipeline, b"login: ")
    assert text or pipeline.deadline(0) == 0.1
    pipeline.flush()
    assert "".join(text + drain(pipeline)) == "login: "


@pytest.mark.parametrize("data", [b"caf\xe9", b"\xef\xbb", b"\0", b"a\n\0", b"\x1b$", b"a\r\xff"])
@pytest.mark.parametrize("kind", [TextPipeline, LinePipeline])
def test_a_flush_stops_the_clock(kind, data):
    pipeline = kind(max_delay=0)
    feed(pipeline, data)
    pipeline.flush()
    drain(pipeline)
    assert pipeline.deadline(0) == math.inf


def test_a_line_that_ends_in_a_legacy_delimiter_is_on_the_clock():
    pipeline = LinePipeline(max_delay=2, delimiter="€")
    assert (feed(pipeline, "coûte 12 €".encode("cp1252")), pipeline.deadline(0)) == ([], 2)
    pipeline.flush()
    assert drain(pipeline) == ["coûte 12 "]
