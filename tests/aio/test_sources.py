import asyncio
import os
import socket
import ssl
import struct
import sys
import threading

import aiofiles
import anyio
import pytest
import trio
import trustme
from aio_support import (
    JAPANESE,
    PATIENCE,
    RUSSIAN,
    assert_silent,
    collect,
    running_tasks,
    socket_pair,
    take,
)
from anyio.abc import ObjectReceiveStream, SocketAttribute
from anyio.streams.tls import TLSStream

import stream_detect as sd

pytestmark = pytest.mark.anyio
asyncio_only = pytest.mark.parametrize("anyio_backend", ["asyncio"])


async def test_decode_stands_in_for_a_text_receive_stream():
    async with socket_pair() as (near, far):
        stream = sd.decode(near)
        assert isinstance(stream, ObjectReceiveStream)
        assert stream.extra(SocketAttribute.remote_port) == far.extra(SocketAttribute.local_port)
        await far.send(JAPANESE.encode("euc_jp"))
        await far.send_eof()
        assert "".join(await collect(stream)) == JAPANESE
        with pytest.raises(anyio.EndOfStream):
            await stream.receive()


async def test_a_peer_that_waits_for_each_reply_never_deadlocks():
    async with socket_pair() as (near, far):
        before = running_tasks()
        stream = sd.lines(near)
        for line, end in [("hi", "\n"), ("café", "\r"), ("", "\n\r\n"), ("voilà", "\r\n")]:
            await far.send((line + end).encode("cp1252"))
            assert await take(stream, 1) == [line]
            await assert_silent(stream, 0.01)
        assert running_tasks() <= before


async def test_a_bare_loop_leaves_the_socket_open_and_async_with_closes_it():
    async with socket_pair() as (near, far):
        await far.send(b"first line\n")
        async for _ in sd.lines(near):
            break
        await far.send(b"more")
        assert await near.receive() == b"more"
        async with sd.lines(near):
            pass
        with pytest.raises(anyio.EndOfStream):
            await far.receive()


async def test_a_memory_stream_is_closed_only_on_request():
    send, receive = anyio.create_memory_object_stream[bytes](2)
    with send:
        await send.send(b"first line\n")
        stream = sd.lines(receive)
        assert await take(stream, 1) == ["first line"]
        assert send.statistics().open_receive_streams == 1
        await stream.aclose()
        assert send.statistics().open_receive_streams == 0


@asyncio_only
async def test_a_stream_reader_is_read_by_chunk_not_by_line():
    long_line = RUSSIAN * 3000

    async def serve(reader, writer):
        writer.write(b"login: ")
        await reader.readline()
        writer.write(f"{long_line}\n".encode("cp1251"))
        writer.close()
        await writer.wait_closed()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        async with sd.decode(reader) as stream:
            assert await take(stream, 1) == ["login: "]
            writer.write(b"me\n")
            assert "".join(await collect(stream)) == f"{long_line}\n"
        writer.close()
        await writer.wait_closed()


@pytest.mark.parametrize("buffering", [-1, 0])
@pytest.mark.parametrize(
    ("anyio_backend", "open_file"),
    [
        ("asyncio", aiofiles.open),
        ("asyncio", anyio.open_file),
        ("trio", anyio.open_file),
        ("trio", trio.open_file),
    ],
)
async def test_files_lose_nothing_to_cancelled_reads(tmp_path, open_file, buffering):
    expected = [f"{number} {RUSSIAN}" for number in range(10_000)]
    path = tmp_path / "text"
    path.write_bytes("\n".join(expected).encode("cp1251"))
    file = await open_file(path, "rb", buffering)
    async with sd.lines(file, max_delay=PATIENCE) as stream:
        lines = await take(stream, 1)
        while len(lines) < len(expected):
            with anyio.move_on_after(0.0005):
                async for line in stream:
                    lines.append(line)
    assert lines == expected
    assert file.closed


async def test_a_buffered_pipe_gives_what_it_has():
    reading_end, writing_end = os.pipe()
    async with sd.lines(await anyio.open_file(reading_end, "rb")) as stream:
        with open(writing_end, "wb", buffering=0) as pipe:
            pipe.write(b"first line\n")
            assert await take(stream, 1) == ["first line"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a thread waits for the pipe")
@pytest.mark.parametrize(
    ("anyio_backend", "open_file"),
    [("asyncio", aiofiles.open), ("asyncio", anyio.open_file), ("trio", trio.open_file)],
)
@pytest.mark.parametrize("buffered", [[], ["the buffer has this line"]])
async def test_closing_a_pipe_does_not_wait_for_its_writer(open_file, buffered):
    reading_end, writing_end = os.pipe()
    with open(writing_end, "wb", buffering=0) as pipe:
        rescue = threading.Timer(5, pipe.close)
        rescue.start()
        file = await open_file(reading_end, "rb")
        pipe.write("\n".join(["header", *buffered, ""]).encode())
        assert await file.readline() == b"header\n"
        async with sd.lines(file) as stream:
            assert await take(stream, len(buffered)) == buffered
            await assert_silent(stream, 0.05)
            assert os.get_blocking(reading_end)
        rescue.cancel()
        assert (file.closed, pipe.closed) == (True, False)


@asyncio_only
async def test_a_pipe_is_read_to_its_end():
    reading_end, writing_end = os.pipe()
    async with sd.lines(await aiofiles.open(reading_end, "rb")) as stream:
        with open(writing_end, "wb", buffering=0) as pipe:
            await assert_silent(stream, 0.01)
            pipe.write(b"first line\nlast")
        assert await collect(stream) == ["first line", "last"]


async def test_a_text_file_is_refused(tmp_path):
    async with await anyio.open_file(tmp_path / "text", "w+", encoding="utf-8") as file:
        with pytest.raises(TypeError, match='"rb"'):
            sd.lines(file)


async def test_an_iterable_whose_read_takes_no_size_is_iterated():
    class Download:
        async def read(self):
            raise AssertionError("this would read it all")

        async def readline(self):
            raise AssertionError("this could stall")

        async def __aiter__(self):
            yield RUSSIAN.encode("cp1251")

    assert await collect(sd.lines(Download())) == [RUSSIAN]


async def test_a_reset_withholds_the_line_that_it_cut():
    with socket.create_server(("127.0.0.1", 0)) as server:
        async with sd.lines(await anyio.connect_tcp(*server.getsockname())) as stream:
            with server.accept()[0] as peer:
                peer.sendall(b"ann,67890\nbob,12")
                assert await take(stream, 1) == ["ann,67890"]
                peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            with pytest.raises(anyio.BrokenResourceError):
                await take(stream, 1)
    assert stream.unfinished == "bob,12"


@asyncio_only
async def test_closing_wakes_the_reader_of_a_stream_reader():
    stream = sd.lines(asyncio.StreamReader())
    waiting = asyncio.create_task(take(stream, 1))
    await anyio.wait_all_tasks_blocked()
    await stream.aclose()
    with pytest.raises(anyio.ClosedResourceError):
        await waiting


async def shake_hands(near, far):
    authority = trustme.CA()
    server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(server)
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(client)

    async def greet():
        peer = await TLSStream.wrap(far, server_side=True, ssl_context=server)
        await peer.send(b"first line\n")

    async with anyio.create_task_group() as group:
        group.start_soon(greet)
        return await TLSStream.wrap(near, hostname="localhost", ssl_context=client)


@pytest.mark.parametrize("keeps_reading", [False, True])
async def test_a_silent_tls_peer_cannot_defeat_a_timeout(keeps_reading):
    async with socket_pair() as (near, far):
        stream = sd.lines(await shake_hands(near, far))
        assert await take(stream, 1) == ["first line"]
        with anyio.move_on_after(0.05) as scope:
            async with stream:
                if keeps_reading:
                    await anext(stream)
        assert scope.cancelled_caught
        with pytest.raises(anyio.ClosedResourceError):
            await near.send(b"more")


@asyncio_only
async def test_a_silent_tls_peer_cannot_defeat_asyncios_timeout():
    async with socket_pair() as (near, far):
        stream = sd.lines(await shake_hands(near, far))
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.05), stream:
                await take(stream, 2)
        with pytest.raises(anyio.ClosedResourceError):
            await near.send(b"more")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a thread waits for the pipe")
async def test_a_pipe_that_is_closed_under_its_stream_leaves_no_wait_on_its_descriptor():
    reading_end, writing_end = os.pipe()
    with open(writing_end, "wb", buffering=0):
        async with await anyio.open_file(reading_end, "rb") as file:
            await assert_silent(stream := sd.lines(file), 0.05)
        next_reading_end, next_writing_end = os.pipe()
        assert next_reading_end == reading_end
        with open(next_reading_end, "rb"), open(next_writing_end, "wb", buffering=0) as pipe:
            pipe.write(b"news")
            await anyio.wait_readable(next_reading_end)
        await stream.aclose()
