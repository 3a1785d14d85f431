import codecs

import pytest
from logs import messy_log
from samples import RUSSIAN, TEXTS, cut, decoded

import stream_detect as sd
from stream_detect._decoding.engine import Engine, Event
from stream_detect._decoding.spans import Span


def drain(engine):
    sd.preload()
    spans = []
    while (event := engine.next_event()) not in (Event.NEED_DATA, Event.END):
        if isinstance(event, Span):
            spans.append(event)
    return spans


def spans_of(chunks, **options):
    engine, spans = Engine(**options), []
    for chunk in chunks:
        engine.receive(chunk)
        spans += drain(engine)
    engine.end()
    return spans + drain(engine)


def text_of(spans):
    return "".join(span.text for span in spans)


@pytest.mark.parametrize("seed", range(40))
def test_spans_cover_every_byte_once_and_know_their_line_ends(seed):
    data, offset = messy_log(seed), 0
    for span in spans_of(cut(data, 300), refuse_binary=False):
        assert (span.offset, span.data) == (offset, data[offset : span.end])
        ends = span.ends("\n")
        assert len(ends) == span.text.count("\n")
        assert all(b"\n" in data[max(end - 2, 0) : end] for end in ends)
        offset = span.end
    assert offset == len(data)


@pytest.mark.parametrize(
    ("encoding", "text", "character"),
    [("utf-16-le", "aਅ一\n上\n", "\n"), ("cp932", "ポ|表|", "|"), ("cp500", "a\nb\n", "\n")],
)
def test_ends_passes_over_bytes_inside_characters(encoding, text, character):
    (span,) = spans_of([text.encode(encoding)], encoding=encoding)
    places = [index + 1 for index, found in enumerate(text) if found == character]
    assert span.ends(character) == [len(text[:place].encode(encoding)) for place in places]


def test_a_boundary_ends_a_message_and_keeps_the_evidence():
    engine = Engine()
    texts = []
    for message in RUSSIAN.encode("cp1251"), "да".encode("cp1251"), "\ufeffnext".encode():
        engine.receive(message)
        engine.boundary()
        texts.append(text_of(drain(engine)))
    assert texts == [RUSSIAN, "да", "next"]


def test_skipping_drops_what_is_undelivered_and_keeps_the_evidence():
    engine = Engine()
    engine.receive(f"{RUSSIAN}\nне до".encode("cp1251"))
    drain(engine)
    engine.skip_to(5000)
    engine.receive("да\n".encode("cp1251"))
    (span,) = drain(engine)
    assert (span.offset, span.data, span.text) == (5000, b"\xe4\xe0\n", "да\n")


def test_a_prompt_ends_as_one_or_is_in_a_known_encoding():
    for data, is_prompt in (
        (b"login: ", True),
        (f"{RUSSIAN}\nИмя: ".encode("cp1251"), True),
        ("first line\nИмя: ".encode("cp1251"), True),
        ("first line\nВаше им".encode("cp1251"), False),
    ):
        engine = Engine()
        engine.receive(data)
        drain(engine)
        assert (engine.held > 0, engine.holds_line, engine.holds_prompt) == (True, False, is_prompt)


@pytest.mark.parametrize("errors", ["ignore", "backslashreplace", "surrogateescape"])
@pytest.mark.parametrize("hints", [{}, {"encoding": "utf-8"}])
def test_pythons_error_handlers(errors, hints):
    data = TEXTS["de"].encode() + b"\nDie Gr\xc3\xb6\xc3\x9fe \xff stimmt \xe2\x82\n"
    assert decoded(data, 5, errors=errors, **hints) == data.decode("utf-8", errors)


def test_a_handler_of_the_callers_own():
    codecs.register_error("test-question-mark", lambda error: ("?", error.end))
    decoder = sd.Decoder(encoding="ascii", errors="test-question-mark")
    assert decoder.feed(b"a\xffb") == "a?b"
    assert decoder.replacements == [(1, b"\xff")]
