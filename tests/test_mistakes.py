"""What a new user is told after a likely mistake."""

import io
import pydoc
from functools import partial
from pathlib import Path

import pytest
from aio_support import generate

import stream_detect as sd
from stream_detect import compat

CALLS = [
    partial(sd.detect, b""),
    partial(sd.Prober),
    partial(sd.Decoder),
    partial(sd.read, b""),
    partial(sd.open, io.BytesIO()),
    partial(sd.iter_decode, []),
    partial(sd.iter_lines, []),
    partial(sd.decode_each, []),
    partial(sd.decode, generate()),
    partial(sd.lines, generate()),
    partial(sd.messages, generate()),
    partial(compat.detect, b""),
]
each_call = pytest.mark.parametrize("call", CALLS, ids=lambda call: call.func.__name__)


@each_call
def test_a_mistyped_option_is_named_with_the_likely_one(call):
    with pytest.raises(TypeError, match=r"^unexpected .* 'langauge'; did you mean 'language'"):
        call(langauge="pl")


@each_call
def test_help_lists_the_hints(call):
    page = pydoc.render_doc(call.func)
    assert all(f"{name}: " in page for name in sd.Hints.__annotations__)


@pytest.mark.parametrize(
    ("function", "argument"),
    [
        (sd.detect, "a.csv"),
        (sd.detect, Path("a.csv")),
        (sd.detect, io.BytesIO()),
        (sd.decode, b"bytes"),
        (sd.lines, "a.csv"),
        (sd.iter_decode, b"bytes"),
        (sd.iter_lines, Path("a.csv")),
    ],
)
def test_a_whole_file_in_the_wrong_place_is_pointed_to_read(function, argument):
    with pytest.raises(TypeError, match=r"use stream_detect\.read"):
        function(argument)


def test_a_content_type_may_be_bytes():
    result = sd.detect("да".encode("cp866"), content_type=b"text/plain; charset=cp866")
    assert (result.encoding, result.evidence) == ("cp866", "header")
