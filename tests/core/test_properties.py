"""Promises that hold for all input: generated streams, cut and pickled at generated places."""

import copy
import pickle
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from logs import messy_log
from samples import LOG_LINE, TEXTS, cut, decoded, legacy_cases, probed

import stream_detect as sd
from stream_detect._decoding.engine import END, NEED_DATA, Engine
from stream_detect._decoding.spans import Span

SEEDED = settings(
    max_examples=150, derandomize=True, database=None, deadline=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]
SAMPLES = [
    *((name, text) for name, _, text in legacy_cases()),
    *((name, TEXTS["ja"] + TEXTS["ru"]) for name in UNICODE),
    ("iso2022_jp", TEXTS["ja"]),
    ("iso2022_kr", TEXTS["ko"]),
    ("iso2022_cn", TEXTS["zh-Hans"]),
    ("hz", TEXTS["zh-Hans"]),
]
ODDITIES = [
    *(b"\n", b"\r\n", b"\r", b" ", bytes(9), bytes(70), b"x" * 300, LOG_LINE.encode() * 8),
    *(b"\x1b[31m", b"\x1b", b"~", b"~{VPND~}", b'\x1b$B$"$$\x1b(B', b"<html><meta charset=koi8-r>"),
    *(b"\xff", b"\xc3", b"\xe2\x82", b"\xef\xbb\xbf", b"\xff\xfe", b"\xcd\xb3", b"\xd7\xa2"),
    b"50% of a\\b\x02\n",
]


@st.composite
def streams(draw):
    encoding, text = draw(st.sampled_from(SAMPLES))
    phrases = st.tuples(st.integers(0, len(text)), st.integers(1, 200), st.booleans()).map(
        lambda span: text[span[0] :][: span[1]] + "\n" * span[2]
    )
    parts = st.one_of(
        phrases.map(lambda phrase: phrase.encode(encoding)),
        phrases.map(lambda phrase: phrase.encode(encoding) * 9),
        phrases.map(str.encode),
        st.sampled_from(ODDITIES),
        st.binary(max_size=12),
    )
    return b"".join(draw(st.lists(parts, min_size=1, max_size=14)))


HINTS = st.sampled_from(
    [
        *[{}] * 5,
        *({"content_type": f"text/html; charset={name}"} for name in ("utf-8", "gbk", "utf-16")),
        {"candidates": ["cp1251", "shift_jis"]},
        {"candidates": ["ascii", "cp500"]},
        {"candidates": ["utf-16"]},
        {"candidates": ["cp864", "viscii", "shift_jis_2004"]},
        {"fallback": "cp1250", "language": "ru"},
    ]
)
OPTIONS = st.fixed_dictionaries(
    {"mixed": st.booleans(), "max_hold": st.sampled_from([65536, 65536, 700, 50, 0])}
)


def random_chunks(data, seed):
    rng, start = random.Random(seed), 0
    while start < len(data):
        size = rng.choice([0, 1, 2, 3, 10, 100, 700])
        yield data[start : start + size]
        start += size


def moved(engine, index):
    """The same engine, asked for its result, copied or pickled."""
    assert 0 <= engine.result.confidence <= 1
    return copy.copy(engine) if index % 2 else pickle.loads(pickle.dumps(engine))


def run_decoder(chunks, options, move=False):
    decoder, text = sd.Decoder(**options), ""
    try:
        for index, chunk in enumerate(chunks):
            text += decoder.feed(chunk)
            decoder = moved(decoder, index) if move else decoder
        return text + decoder.close(), decoder.replacements, decoder.result
    except sd.BinaryDataError:
        return text


@SEEDED
@given(streams(), HINTS, st.integers())
def test_the_prober_ignores_chunking_and_pickling(data, hints, seed):
    prober = sd.Prober(**hints)
    for index, chunk in enumerate(random_chunks(data, seed)):
        prober.feed(chunk)
        prober = moved(prober, index)
    assert prober.close() == probed(data, **hints) == probed(data, 1, **hints)
    assert prober.candidates()[0] == prober.result
    # On more than one block of evidence, detect skips what cannot change its answer.
    if len(data) <= 80 and not prober.done:
        assert sd.detect(data, **hints).encoding == prober.result.encoding


@SEEDED
@given(streams(), HINTS, OPTIONS, st.integers())
def test_the_decoder_ignores_chunking_and_pickling(data, hints, options, seed):
    options |= hints
    whole = run_decoder([data], options)
    assert len(data) > 1500 or run_decoder(cut(data, 1), options) == whole
    assert run_decoder(random_chunks(data, seed), options, move=True) == whole


LONG_WIDE_LINE = b"u\x0e66666666667" + "日本語のﾃｷｽﾄ 丂 か゚ 简体中文，繁 €\r\n".encode("utf-16-le")


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (b"ab\n\xef\xbb\xbf5\x04\n\0", {}),
        (bytes(9) + b"\xef\xbb\xbf\0\0\0\1", {"candidates": ["utf-16"], "max_hold": 0}),
        (b"\xff" * 6 + b"\n\0\xff\n6" + bytes(8) + LONG_WIDE_LINE, {}),
        ("ι\0ή \0Και τίπο\0που μας \0Άνοιξε τ\0κα8".encode() + b"\xc9\xf8\0 \0\r\xc5", {}),
    ],
    ids=[
        "a sign of UTF-16 just after a BOM",
        "padding before binary data",
        "a long line of UTF-16 after the NUL of a line end",
        "damaged fields that end in CR",
    ],
)
def test_no_cut_changes_the_text(data, options):
    whole = run_decoder([data], options)
    assert run_decoder(cut(data, 1), options) == whole
    for index in range(len(data)):
        assert run_decoder([data[:index], data[index:]], options) == whole, index


def test_logs_with_switches_and_damage_ignore_chunking_and_pickling():
    switching = 0
    for seed in range(120):
        data = messy_log(seed)
        options = {"mixed": seed % 2 == 0, "max_hold": [65536, 65536, 65536, 700, 50][seed % 5]}
        whole = run_decoder([data], options)
        assert run_decoder(random_chunks(data, seed), options, move=seed % 8 == 0) == whole, seed
        assert run_decoder(data.splitlines(keepends=True), options) == whole, seed
        assert len(data) > 1500 or run_decoder(cut(data, 1), options) == whole, seed
        if not isinstance(whole, str):
            encodings = {line.encoding for line in sd.iter_lines([data], **options).records()}
            switching += len(encodings - {"ascii"}) > 1
    # The generator must keep reaching what this test is for.
    assert switching > 60


@pytest.mark.parametrize(("encoding", "text"), SAMPLES, ids=[name for name, _ in SAMPLES])
def test_every_encoding_one_byte_at_a_time(encoding, text):
    data = ((text + "\n") * 2).encode(encoding)
    assert probed(data, 1) == probed(data)
    assert run_decoder(cut(data, 1), {}) == run_decoder(cut(data, 29), {}, move=True)


@SEEDED
@given(streams(), OPTIONS, st.integers())
def test_each_fault_is_accounted_for_and_strict_loses_nothing(data, options, seed):
    try:
        expected = decoded(data, **options)
    except sd.BinaryDataError:
        return
    _, replacements, _ = run_decoder([data], options)
    for offset, value in replacements:
        assert data[offset : offset + len(value)] == value != b""

    decoder, text, errors = sd.Decoder(errors="strict", **options), "", []
    calls = [*((decoder.feed, chunk) for chunk in random_chunks(data, seed)), (decoder.close,)]
    for call, *arguments in calls:
        try:
            text += call(*arguments)
        except sd.DecodeError as error:
            text += error.text + "\ufffd"
            errors.append((error.offset, error.object))
            calls.append((decoder.close,))
    for offset, value in errors:
        assert data[offset : offset + len(value)] == value != b""
    # Strict also raises on a second encoding within a line, which is otherwise read. It learns
    # nothing from those bytes, so from there on the two may find different faults.
    has_refused = any(error not in replacements for error in errors[:100])
    if not (has_refused or len(errors) > max(replacements.total, 100)):
        assert (text, errors[:100], len(errors)) == (expected, replacements, replacements.total)
    assert text.count("\n") == expected.count("\n")
    pieces = list(strict_pieces(data, options))
    assert (b"".join(piece for piece, _ in pieces), "".join(t for _, t in pieces)) == (data, text)


def strict_pieces(data, options):
    """The bytes and text of each span and error. A span's text must be what its bytes spell."""
    engine = Engine(errors="strict", **options)
    engine.receive(data)
    engine.end()
    while True:
        try:
            event = engine.next_event()
        except sd.DecodeError as error:
            yield error.object, "\ufffd"
            continue
        if event is END:
            return
        if isinstance(event, Span):
            name = event.detection.encoding
            # These have shifts, or units that a span may have only half of.
            if not (name.startswith(("iso2022", "hz", "utf-16")) or event.is_bom):
                assert event.text == event.data.decode(name)
            yield event.data, event.text


@SEEDED
@given(st.lists(st.sampled_from(ODDITIES[:9] + ODDITIES[14:17]) | st.binary(max_size=6)), OPTIONS)
def test_no_byte_goes_missing_even_with_flushes(parts, options):
    decoder = sd.Decoder(candidates=["cp1252", "cp1251"], **options)
    data = LOG_LINE.encode() + b"".join(parts)
    text = decoder.feed(LOG_LINE.encode())
    for part in parts:
        text += decoder.feed(part) + (decoder.flush() if len(part) % 2 else "")
    text += decoder.close()
    assert len(text) == len(data)
    assert [char for char in text if char.isascii()] == [chr(byte) for byte in data if byte < 128]


@SEEDED
@given(st.sampled_from(["cp932", "gb18030", "euc_jp", "cp950"]), OPTIONS, st.data())
def test_no_byte_of_a_damaged_character_goes_missing(encoding, options, source):
    pieces = [*("日本".encode(encoding)[:end] for end in (1, 2, 3, 4)), b"\n", b"a", b"\xff"]
    parts = source.draw(st.lists(st.sampled_from(pieces)))
    decoder = sd.Decoder(candidates=[encoding], **options)
    text = decoder.feed(LOG_LINE.encode())
    for part in parts:
        text += decoder.feed(part) + (decoder.flush() if len(part) == 3 else "")
    assert text + decoder.close() == decoded(LOG_LINE.encode() + b"".join(parts), encoding=encoding)


@SEEDED
@given(st.binary(max_size=400), HINTS)
def test_any_bytes_get_an_answer_that_python_knows(data, hints):
    result = sd.detect(data, with_language=True, **hints)
    assert result.encoding is None or isinstance(data.decode(result.encoding, "replace"), str)
    assert 0 <= result.confidence <= 1


@pytest.mark.parametrize("max_hold", [0, 64])
def test_junk_between_nul_delimiters_ignores_chunking(max_hold):
    def run(chunks):
        engine, texts = Engine(max_hold=max_hold, delimiter="\0"), []
        for chunk in [*chunks, None]:
            engine.end() if chunk is None else engine.receive(chunk)
            while (event := engine.next_event()) not in (END, NEED_DATA):
                texts += [event.text] if isinstance(event, Span) else []
        return "".join(texts), engine.result

    chance = random.Random(0)
    for _ in range(150):
        junk = bytes(chance.choices([*range(256), *range(32), *bytes(20), *b"\x7f" * 9], k=60))
        data = chance.choice([b"text\0", bytes(9)]) + junk
        assert run(cut(data, 1)) == run([data]), data


@pytest.mark.parametrize("gap", [1, 5, 20, 5000])
@pytest.mark.parametrize("max_hold", [0, 64, 65536])
def test_a_rare_character_waits_alike_however_far_off_the_next_ones_are(gap, max_hold):
    data = f"żćićś{' ' * gap}odjeż".encode() + b"\x88\xde"
    for stream in data, "Żółć gęślą jaźń\n".encode() + data:
        options = {"max_hold": max_hold}
        assert run_decoder(cut(stream, 1), options) == run_decoder([stream], options)


def test_the_count_of_utf8_lines_before_legacy_text_ignores_chunking():
    garbled = "prépre déj sesgâauxà côt de l'église où no".encode("cp500")
    data = "%éè tô la bo\n".encode() + garbled + b"%\xe2\x82"
    options = {"max_hold": 0, "content_type": "text/html; charset=cp500"}
    assert run_decoder(cut(data, 1), options) == run_decoder([data], options)


def test_it_makes_no_difference_whether_the_end_comes_with_the_last_bytes():
    data = b"\xe8\xe8\xe8\xe8\xff\xfe\n\xe8\x81\x99y\x95@\xa2\x81\x82\x81\x88@\x85\x99\x92"
    for stream in data, *(messy_log(seed)[:600] for seed in range(40)):
        for max_hold in 0, 64:
            document = sd.read(stream, max_hold=max_hold)
            assert document.text == decoded(stream, max_hold=max_hold)
