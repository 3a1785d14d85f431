import array
import asyncio
import itertools
import math

import anyio
import pytest
import sniffio
import trio
from aio_support import (
    FRENCH,
    JAPANESE,
    PATIENCE,
    RUSSIAN,
    SAMPLES,
    assert_silent,
    collect,
    cut,
    eventually,
    generate,
    running_tasks,
    take,
)

import stream_detect as sd
from stream_detect._aio.readers import READ_AHEAD

pytestmark = pytest.mark.anyio


async def test_each_backend_really_runs(anyio_backend):
    assert sniffio.current_async_library() == anyio_backend


@pytest.mark.parametrize("size", [1, 7, 1460])
@pytest.mark.parametrize(("text", "encoding"), SAMPLES)
async def test_text_comes_out_exact(text, encoding, size):
    whole = f"{text}\n" * 3
    chunks = cut(whole.encode(encoding), size)
    stream = sd.decode(generate(*itertools.chain(*((c, 0.0) for c in chunks))), max_delay=math.inf)
    pieces = await collect(stream)
    assert "".join(pieces) == whole
    assert all(pieces)
    assert whole.encode(encoding).decode(stream.result.encoding) == whole
    assert stream.replacements == []
    assert await collect(sd.lines(generate(*chunks), max_delay=math.inf)) == [text] * 3


async def test_empty_sources_and_empty_chunks():
    assert await collect(sd.decode(generate())) == []
    assert await collect(sd.lines(generate(b"", b"a", b"", 0.0, b"", b"b\n", b""))) == ["ab"]


async def test_a_source_may_reuse_its_buffer_or_give_any_view():
    async def source():
        buffer = bytearray()
        for word in (b"one ", b"three "):
            buffer[:] = word
            yield buffer
        yield memoryview(b"f-o-u-r-")[::2]
        yield array.array("H", b"teen")

    assert "".join(await collect(sd.decode(source()))) == "one three fourteen"


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
async def test_a_late_line_after_much_ascii(encoding):
    ascii_part = b"GET /index.html 200\n" * 500_000
    go_on = anyio.Event()
    stream = sd.decode(generate(ascii_part, go_on, f"{RUSSIAN}\n".encode(encoding)))
    seen = 0
    with anyio.fail_after(PATIENCE):
        while seen < len(ascii_part):
            seen += len(await stream.receive())
    go_on.set()
    assert "".join(await collect(stream)) == f"{RUSSIAN}\n"


async def test_a_short_line_is_delivered_while_the_source_stalls():
    go_on = anyio.Event()
    stream = sd.lines(generate(b"caf\xe9\n", go_on, f"{FRENCH}\n".encode("cp1252")))
    assert await take(stream, 1) == ["café"]
    go_on.set()
    assert await collect(stream) == [FRENCH]


async def test_a_prompt_does_not_wait_for_max_delay():
    async with sd.decode(generate(b"login: ", anyio.Event()), max_delay=math.inf) as stream:
        assert await take(stream, 1) == ["login: "]


async def test_half_a_line_is_not_on_the_clock():
    data = f"{RUSSIAN}\n".encode("koi8-r")
    stream = sd.lines(generate(data[:1], 0.2, data[1:]), max_delay=0.01)
    assert await collect(stream) == [RUSSIAN]


async def test_the_clock_survives_cancelled_reads():
    async with sd.lines(generate(b"caf\xe9\n", anyio.Event()), max_delay=0.2) as stream:
        line = None
        with anyio.fail_after(PATIENCE):
            while line is None:
                with anyio.move_on_after(0.01):
                    line = await anext(stream)
    assert line == "café"


async def test_a_source_that_keeps_sending_cannot_postpone_a_line():
    async def source():
        yield b"caf\xe9\n"
        while True:
            await anyio.sleep(0.01)
            yield b"."

    async with sd.lines(source()) as stream:
        assert await take(stream, 1) == ["café"]


async def test_a_slow_consumer_does_not_force_a_guess():
    first = "an ordinary line that is long enough to end the opening of any stream"
    data = f"я\n{RUSSIAN}\n".encode("koi8-r")
    go_on = anyio.Event()
    stream = sd.lines(generate(f"{first}\n".encode() + data[:2], go_on, data[2:]), max_delay=0.05)
    assert await take(stream, 1) == [first]
    go_on.set()
    await anyio.sleep(0.15)
    assert await collect(stream) == ["я", RUSSIAN]


@pytest.mark.parametrize("open_stream", [sd.decode, lambda s: sd.lines(s, keepends=True)])
@pytest.mark.parametrize("turns", range(5))
async def test_cancellation_at_each_await_loses_nothing(open_stream, turns):
    text = "".join(f"{number} {JAPANESE}\r\n" for number in range(20))
    chunks = cut(text.encode("cp932"), 97)
    stream = open_stream(generate(*itertools.chain(*((chunk, 0.0) for chunk in chunks))))
    pieces = []

    async def read_on():
        async for piece in stream:
            pieces.append(piece)
        ended.set()

    ended = anyio.Event()
    with anyio.fail_after(PATIENCE):
        while not ended.is_set():
            async with anyio.create_task_group() as group:
                group.start_soon(read_on)
                for _ in range(turns):
                    await anyio.lowlevel.checkpoint()
                group.cancel_scope.cancel()
            # Sooner or later a read must be allowed to finish a hop to a thread.
            with anyio.move_on_after(0.002 if not pieces else 0):
                await read_on()
    assert "".join(pieces) == text


@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_wait_for_loses_nothing():
    steps = [step for number in range(40) for step in (b"line %d\n" % number, 0.002)]
    stream = sd.lines(generate(*steps))
    lines = []
    with anyio.fail_after(PATIENCE):
        while len(lines) < 40:
            try:
                lines.append(await asyncio.wait_for(anext(stream), 0.001))
            except TimeoutError:
                continue
    await stream.aclose()
    assert lines == [f"line {number}" for number in range(40)]


async def test_a_source_may_hold_a_cancel_scope_across_yield():
    async def source():
        with anyio.fail_after(PATIENCE):
            for word in (b"one\n", b"two\n"):
                await anyio.sleep(0.01)
                yield word

    assert await collect(sd.lines(source())) == ["one", "two"]


async def test_a_timeout_in_the_source_is_not_taken_for_the_end():
    async def source():
        with anyio.fail_after(0.3):
            yield b"one\n"
            await anyio.sleep_forever()

    stream = sd.lines(source())
    assert await take(stream, 1) == ["one"]
    with pytest.raises(TimeoutError):
        await anext(stream)


async def test_an_error_in_the_source_comes_as_itself_after_the_text():
    failure = ConnectionResetError("gone")
    stream = sd.decode(generate("déjà vu\ncafé noir".encode("cp1252"), failure))
    *pieces, error = await outcomes(stream)
    assert ("".join(pieces), error) == ("déjà vu\ncafé noir", failure)


async def test_a_line_that_a_failure_cuts_short_is_withheld():
    failure = ConnectionResetError("gone")
    stream = sd.lines(generate("zoé,67890\nbob,12".encode("cp1252"), failure))
    assert await outcomes(stream) == ["zoé,67890", failure]
    assert stream.unfinished == "bob,12"


@pytest.mark.parametrize(
    ("data", "errors", "unfinished"),
    [
        (b"first line\ncaf\xe9", "replace", "café"),
        (b"first line\ncaf\xe9", "strict", "café"),
        (f"first line\n{JAPANESE}".encode()[:-1], "replace", JAPANESE[:-1] + "\ufffd"),
        (f"first line\n{JAPANESE}".encode()[:-1], "strict", JAPANESE[:-1]),
        ("first line\nbob".encode("utf-16")[:-1], "replace", "bo\ufffd"),
    ],
)
async def test_a_failure_gives_up_the_bytes_that_waited_for_more(data, errors, unfinished):
    failure = ConnectionResetError("gone")
    stream = sd.lines(generate(data, failure), errors=errors)
    assert await outcomes(stream) == ["first line", failure]
    assert stream.unfinished == unfinished
    *pieces, error = await outcomes(sd.decode(generate(data, failure), errors=errors))
    assert ("".join(pieces), error) == (f"first line\n{unfinished}", failure)


async def test_noise_that_a_failure_cuts_short_does_not_hide_that_failure():
    failure = ConnectionResetError("gone")
    assert await outcomes(sd.lines(generate(b"\x05\x9c\x01\xf3\x12\x88\x06", failure))) == [failure]


async def test_a_cut_off_last_character_is_recorded():
    data = JAPANESE.encode()
    stream = sd.decode(generate(data[:-1]))
    assert "".join(await collect(stream)) == JAPANESE[:-1] + "\ufffd"
    assert stream.replacements == [(len(data) - 3, data[-3:-1])]


async def outcomes(stream):
    """Every item and error of a stream, going on after each error."""
    seen = []
    with anyio.fail_after(PATIENCE):
        while True:
            try:
                seen.append(await anext(stream))
            except StopAsyncIteration:
                return seen
            except (sd.StreamDetectError, OSError) as error:
                seen.append(error)


@pytest.mark.parametrize("size", [1, 1000])
async def test_strict_errors_come_in_their_place_and_lose_nothing(size):
    good = JAPANESE.encode()
    data = good + b"\xff" + good + b"\xfe" + good[:-1]
    steps = itertools.chain(*((chunk, 0.0) for chunk in cut(data, size)))
    seen = await outcomes(sd.decode(generate(*steps), errors="strict"))
    text = "".join(
        item if isinstance(item, str) else f"<{item.offset}{item.text}>" for item in seen
    )
    first, second, third = len(good), 2 * len(good) + 1, len(data) - 2
    assert text == f"{JAPANESE}<{first}>{JAPANESE}<{second}>{JAPANESE[:-1]}<{third}>"


async def test_a_strict_error_carries_the_start_of_its_line():
    data = f"{RUSSIAN}\n{JAPANESE}".encode() + b"\xff" + f"{JAPANESE}\nlast\n".encode()
    first, error, *rest = await outcomes(sd.lines(generate(data), errors="strict"))
    assert (first, error.text, error.object) == (RUSSIAN, JAPANESE, b"\xff")
    assert rest == [JAPANESE, "last"]


async def test_a_long_line_raises_once_and_is_skipped():
    source = generate(b"first\n", *[b"x" * 100, 0.0] * 5, b"\nlast")
    first, error, last = await outcomes(sd.lines(source, max_line=150))
    assert (first, type(error), last) == ("first", sd.LineTooLongError, "last")


async def test_binary_data_is_refused_and_no_longer_read():
    before = running_tasks()
    stream = sd.decode(
        generate(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) * 8, anyio.Event())
    )
    with pytest.raises(sd.BinaryDataError, match="binary data"):
        await collect(stream)
    await eventually(lambda: running_tasks() <= before)


@pytest.mark.parametrize("source", [b"bytes", "text", [b"chunk"], None])
def test_what_is_no_source_is_refused_at_once(source):
    with pytest.raises(TypeError, match="async iterable of bytes"):
        sd.decode(source)


@pytest.mark.parametrize(
    "options",
    [{"max_delay": -1}, {"max_delay": math.nan}, {"max_line": 0}, {"encoding": "klingon"}],
)
def test_bad_options_are_refused_at_once(options):
    for open_stream in (lambda: sd.lines(generate(), **options), lambda: sd.tail("a", **options)):
        with pytest.raises(ValueError, match=r"max_delay|max_line|klingon"):
            open_stream()


@pytest.mark.parametrize("chunk", ["text", 7])
async def test_a_chunk_that_is_not_bytes_is_named(chunk):
    with pytest.raises(TypeError, match=f"expected bytes.* not {type(chunk).__name__}"):
        await collect(sd.decode(generate(chunk)))


async def test_a_slow_consumer_slows_the_source():
    produced = 0

    async def source():
        nonlocal produced
        while True:
            produced += 1000
            yield b"x" * 999 + b"\n"

    async with sd.lines(source()) as stream:
        await take(stream, 1)
        await anyio.sleep(0.1)
    assert produced <= 2 * READ_AHEAD + 1000


@pytest.mark.parametrize("chunks", [[b"word " * 8_000_000], [b""] * 300_000])
async def test_other_tasks_run_while_a_source_is_always_ready(chunks):
    turns = 0

    async def count_turns():
        nonlocal turns
        while True:
            await anyio.lowlevel.checkpoint()
            turns += 1

    await collect(sd.decode(generate()))
    async with anyio.create_task_group() as group:
        group.start_soon(count_turns)
        await collect(sd.decode(generate(*chunks)))
        group.cancel_scope.cancel()
    assert turns > 10


@pytest.mark.parametrize("endless", [False, True])
@pytest.mark.parametrize("way_out", ["break", "exception", "cancellation", "async with"])
async def test_leaving_early_leaves_no_task_and_ends_the_generator(way_out, endless):
    ended = []

    async def source():
        try:
            yield b"first line\n"
            while endless:
                yield b"another line\n" * 100
            await anyio.sleep_forever()
        finally:
            ended.append(True)

    async def leave():
        with anyio.CancelScope() as scope:
            async for _ in sd.lines(source()):
                if way_out == "break":
                    break
                if way_out == "exception":
                    raise KeyError
                scope.cancel()

    before = running_tasks()
    if way_out == "async with":
        with anyio.CancelScope() as scope:
            async with sd.lines(source()) as stream:
                await anext(stream)
                scope.cancel()
        assert ended
    elif way_out == "exception":
        with pytest.raises(KeyError):
            await leave()
    else:
        await leave()
    await eventually(lambda: ended and running_tasks() <= before)


@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_on_asyncio_a_source_stopped_mid_read_can_await_its_cleanup():
    cleaned = []

    async def source():
        try:
            yield b"first line\n"
            await anyio.sleep_forever()
        finally:
            await asyncio.sleep(0.01)
            cleaned.append(True)

    async with sd.lines(source()) as stream:
        await anext(stream)
    assert cleaned


async def test_closing_wakes_a_waiting_reader_and_a_second_reader_is_refused():
    stream = sd.lines(generate(b"first line\n", anyio.Event()))
    await take(stream, 1)
    await assert_silent(stream, 0.01)

    async def wait():
        with pytest.raises(anyio.ClosedResourceError):
            await stream.receive()

    async with anyio.create_task_group() as group:
        group.start_soon(wait)
        await anyio.wait_all_tasks_blocked()
        with pytest.raises(anyio.BusyResourceError):
            await stream.receive()
        await stream.aclose()
    await wait()


async def test_receive_in_a_cancelled_scope_raises_and_loses_nothing():
    async with sd.lines(generate(b"one\ntwo\n")) as stream:
        assert await stream.receive() == "one"
        with anyio.CancelScope() as scope:
            scope.cancel()
            await stream.receive()
        assert scope.cancelled_caught
        assert await stream.receive() == "two"


async def test_a_source_that_will_not_unwind_cannot_defeat_a_timeout():
    async def source():
        try:
            yield b"first line\n"
            await anyio.sleep_forever()
        finally:
            await anyio.sleep_forever()

    before = running_tasks()
    stream = sd.lines(source())
    await take(stream, 1)
    with anyio.move_on_after(0.05):
        await stream.aclose()
    await eventually(lambda: running_tasks() <= before)


async def test_records_and_plain_lines_can_be_taken_in_turn():
    data = b"plain\r\n" + f"{RUSSIAN}\n".encode("koi8-r") + f"{JAPANESE}\nlast".encode()
    stream = sd.lines(generate(data))
    assert await take(stream, 1) == ["plain"]
    records = await take(stream.records(), 2)
    assert [(line.text, line.encoding, line.path) for line in records] == [
        (RUSSIAN, "koi8-r", None),
        (JAPANESE, "utf-8", None),
    ]
    assert (records[0].offset, records[1].end) == (7, len(data) - 4)
    assert await collect(stream) == ["last"]


async def test_a_record_that_ends_in_cr_comes_by_the_deadline():
    async with sd.lines(generate(b"one\r", anyio.Event()), max_delay=0.01).records() as records:
        assert await take(records, 1) == [sd.Line("one", 0, 4, "ascii", 1.0)]


async def test_a_delimiter_is_the_only_line_end():
    data = f"10%\r100%\n{RUSSIAN}\0".encode("cp1251") * 2
    assert await collect(sd.lines(generate(data), delimiter="\0")) == [f"10%\r100%\n{RUSSIAN}"] * 2


async def test_nul_framed_lines_do_not_wait():
    source = generate(b"a\0b\0", anyio.Event())
    async with sd.lines(source, delimiter="\0", max_delay=math.inf) as stream:
        assert await take(stream, 2) == ["a", "b"]


@pytest.mark.parametrize(
    ("sent", "reply_encoding"),
    [
        (b"hello\n", "utf-8"),
        (f"{RUSSIAN}\n".encode("koi8-r"), "koi8-r"),
        (f"{RUSSIAN}\n".encode("cp1251") + b"ok\n" * 50, "cp1251"),
        (f"{RUSSIAN}\n".encode("utf-8-sig"), "utf-8"),
        ("\ufeffhello\n".encode("utf-16-be"), "utf-16-be"),
        ("\ufeffhello\n".encode("utf-16-le"), "utf-16-le"),
    ],
)
async def test_a_reply_is_in_the_peers_encoding(sent, reply_encoding):
    stream = sd.lines(generate(sent))
    assert stream.encode("Да") == "Да".encode()
    await collect(stream)
    assert stream.encode("Да\n") == "Да\n".encode(reply_encoding)


async def test_a_reply_that_the_peer_cannot_read_is_refused():
    await collect(stream := sd.decode(generate(RUSSIAN.encode("cp1251"))))
    with pytest.raises(UnicodeEncodeError):
        stream.encode(JAPANESE)
    assert stream.encode("雨", "replace") == b"?"


@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_trio_can_run_inside_asyncio():
    source = generate(RUSSIAN.encode("cp1251"), 0.0, b"\n")
    assert trio.run(collect, sd.lines(source)) == [RUSSIAN]
