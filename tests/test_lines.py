import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_detect._errors import LineTooLongError
from stream_detect._lines import LineSplitter

TOO_LONG = "<too long>"


def drain(splitter):
    taken = []
    while True:
        try:
            lines = splitter.take()
        except LineTooLongError:
            lines = [TOO_LONG]
        if not lines:
            return taken
        taken += lines


def split(pieces, **options):
    splitter = LineSplitter(**options)
    taken = []
    for piece in pieces:
        splitter.feed(piece)
        taken += drain(splitter)
    splitter.close()
    return taken + drain(splitter)


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.text("aя\r\n", max_size=7)), st.booleans(), st.integers(1, 9))
def test_any_cuts_give_the_lines_of_the_whole(pieces, keepends, max_line):
    found = re.findall(r"([^\r\n]*)(\r\n?|\n|\Z)", "".join(pieces))
    expected = [
        TOO_LONG if len(line) > max_line else line + end * keepends
        for line, end in found
        if line or end
    ]
    assert split(pieces, keepends=keepends, max_line=max_line) == expected


@pytest.mark.parametrize("keepends", [False, True])
def test_only_cr_and_lf_end_a_line(keepends):
    line = "a\fb\vc\x1cd\x85e\u2028f\u2029g"
    assert split([line], keepends=keepends) == [line]


def test_a_final_cr_delivers_the_line_and_swallows_the_next_lf():
    splitter = LineSplitter()
    splitter.feed("one\r")
    assert splitter.take() == ["one"]
    splitter.feed("\ntwo\n")
    assert splitter.take() == ["two"]


def test_with_keepends_a_final_cr_waits():
    splitter = LineSplitter(keepends=True)
    splitter.feed("one\r")
    assert splitter.take() == []
    splitter.feed("\n")
    assert splitter.take() == ["one\r\n"]


def test_an_endless_line_is_reported_once_before_it_ends():
    splitter = LineSplitter(max_line=10)
    splitter.feed("ok\n" + "x" * 11)
    assert splitter.take() == ["ok"]
    with pytest.raises(LineTooLongError, match="max_line=10"):
        splitter.take()
    splitter.feed("x" * 1000)
    assert (splitter.take(), splitter.skipping, splitter.passed) == ([], True, 1)
    splitter.feed("x\nnext\n")
    assert (splitter.take(), splitter.skipping, splitter.passed) == (["next"], False, 3)
