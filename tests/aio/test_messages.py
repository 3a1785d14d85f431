import asyncio
from contextlib import AsyncExitStack

import aiohttp
import anyio
import pytest
from aio_support import JAPANESE, RUSSIAN, assert_silent, collect, generate, take
from anyio.abc import SocketAttribute
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

import stream_detect as sd

pytestmark = pytest.mark.anyio
asyncio_only = pytest.mark.parametrize("anyio_backend", ["asyncio"])

#: The short ones say too little to be read alone.
CONVERSATION = [RUSSIAN, "да", "", "ok", "я\nты\r\n", "нет"]
FRAMES = [text.encode("koi8-r") for text in CONVERSATION]


async def test_udp_peers_do_not_spoil_each_other_and_get_replies_that_they_can_read():
    async with AsyncExitStack() as stack:
        server = await anyio.create_udp_socket(local_host="127.0.0.1")
        stream = await stack.enter_async_context(sd.messages(server))
        address = server.extra(SocketAttribute.local_address)
        clients = {
            encoding: await stack.enter_async_context(
                await anyio.create_connected_udp_socket(*address)
            )
            for encoding in ["koi8-r", "cp1251", "cp866", "utf-8", "utf-16-le"]
        }
        for text in filter(None, CONVERSATION):
            for encoding, client in clients.items():
                await client.send(text.encode(encoding))
                assert await take(stream, 1) == [text]
                await server.sendto(stream.encode("Да"), *stream.peer)
                assert await client.receive() == "Да".encode(encoding)
        await assert_silent(stream, 0.01)


@asyncio_only
async def test_a_websocket_server_and_both_clients():
    async def echo(websocket):
        frames = sd.messages(websocket)
        async for text in frames:
            await websocket.send(frames.encode(text))

    async with serve(echo, "127.0.0.1", 0) as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with connect(url, proxy=None) as websocket:
            for frame in [*FRAMES, "текст"]:
                await websocket.send(frame)
            assert await take(sd.messages(websocket), 7) == [*CONVERSATION, "текст"]
        async with aiohttp.ClientSession() as session:
            websocket = await session.ws_connect(url)
            for frame in FRAMES:
                await websocket.send_bytes(frame)
            async with sd.messages(websocket) as stream:
                assert await take(stream, 6) == CONVERSATION
            assert websocket.closed


@asyncio_only
async def test_a_queue_ends_at_none_and_a_cancelled_read_loses_nothing():
    queue = asyncio.Queue()
    stream = sd.messages(queue)
    await assert_silent(stream, 0.01)
    for frame in [*FRAMES, None]:
        queue.put_nowait(frame)
    assert await collect(stream) == CONVERSATION


async def test_a_generator_survives_a_cancelled_read_and_its_error_comes_last():
    go_on = anyio.Event()
    stream = sd.messages(generate(go_on, *map(bytearray, FRAMES), ConnectionResetError()))
    await assert_silent(stream, 0.01)
    go_on.set()
    assert await take(stream, 6) == CONVERSATION
    with pytest.raises(ConnectionResetError):
        await anext(stream)
    assert await collect(stream) == []


async def test_only_the_latest_peers_are_remembered():
    def talk(*senders):
        return generate((FRAMES[0], "first"), *[(b"ok", sender) for sender in senders])

    await collect(stream := sd.messages(talk("a", "first", "b", "first"), max_peers=2))
    assert stream.encode("я") == "я".encode("koi8-r")
    await collect(stream := sd.messages(talk("a", "b", "first"), max_peers=2))
    assert stream.encode("я") == "я".encode()


async def test_a_sender_that_changes_its_port_is_not_forgotten():
    others = [(RUSSIAN.encode("cp1251"), ("192.0.2.2", port)) for port in range(5)]
    datagrams = []
    for port, frame in enumerate(FRAMES):
        datagrams += [(frame, ("192.0.2.1", port)), *others]
    texts = await collect(sd.messages(generate(*datagrams), max_peers=2))
    assert texts[:: len(others) + 1] == CONVERSATION


async def test_a_cut_character_does_not_reach_into_the_next_message():
    data = JAPANESE.encode()
    texts = await collect(sd.messages(generate(data, data[:-1], data)))
    assert texts == [JAPANESE, JAPANESE[:-1] + "\ufffd", JAPANESE]


async def test_a_strict_error_takes_the_place_of_its_message():
    data = JAPANESE.encode()
    stream = sd.messages(generate(data + b"\xff" + data + b"\xff" + data, data), errors="strict")
    with pytest.raises(sd.DecodeError) as caught:
        await anext(stream)
    assert caught.value.text == "\ufffd".join([JAPANESE] * 3)
    assert await collect(stream) == [JAPANESE]


async def test_a_binary_packet_does_not_end_the_stream():
    packet = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) * 4
    _, text = await collect(sd.messages(generate(packet, FRAMES[0])))
    assert text == RUSSIAN


def test_bad_arguments_are_refused_at_once():
    with pytest.raises(TypeError, match="decode_each"):
        sd.messages([b"one"])
    with pytest.raises(ValueError, match="max_peers"):
        sd.messages(generate(), max_peers=0)
    with pytest.raises(sd.UnknownEncodingError):
        sd.messages(generate(), encoding="klingon")


@pytest.mark.parametrize("form", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["hello world", '{"event": "order", "id": 12345}', RUSSIAN])
async def test_a_message_needs_no_line_end_to_leave_utf16_or_to_come_back(form, text):
    wide = ["究極", "⿰钅葛", JAPANESE, "да", "ok"]
    frames = [*(each.encode(form) for each in wide), text.encode(), b"ok"]
    expected = [*wide, text, "ok"]
    frames += [each.encode(form) for each in wide[2:]]
    stream = sd.messages(generate("\ufeffhello".encode(form), *frames))
    assert await collect(stream) == ["hello", *expected, *wide[2:]]


async def test_utf16_may_come_back_in_the_other_byte_order_with_a_bom():
    sent = ["first of all", "hello world", "The train leaves in ten minutes.", "да"]
    frames = [sent[0].encode("utf-16-le"), sent[1].encode()]
    frames += [f"\ufeff{sent[2]}".encode("utf-16-be"), sent[3].encode("utf-16-be")]
    assert await collect(sd.messages(generate(*frames))) == sent


async def test_a_sender_that_has_alternated_needs_little_evidence_to_do_so_again():
    sent = ["first of all", "hello world", "and once more", "ok", "да", "dobré"]
    frames = [each.encode(("utf-16-le", "utf-8")[index % 2]) for index, each in enumerate(sent)]
    assert await collect(sd.messages(generate(*frames))) == sent


async def test_c_strings_are_not_misled_by_a_first_one_that_is_also_utf16():
    sent = ["The train leaves in ten minutes\0", "status ok\0"]
    assert (await collect(sd.messages(generate(b"1\0", *map(str.encode, sent)))))[1:] == sent


@pytest.mark.parametrize(("first", "form"), [("你好", "utf-16-le"), ("1", "utf-16-be")])
async def test_utf16_recovers_from_a_first_message_that_is_also_8_bit_text(first, form):
    sent = ["The train leaves in ten minutes.", RUSSIAN]
    stream = sd.messages(generate(*(each.encode(form) for each in (first, *sent))))
    assert (await collect(stream))[1:] == sent


@pytest.mark.parametrize(
    ("name", "forms"),
    [
        ("utf-8-sig", ["utf-8", "utf-8"]),
        ("utf-16", ["utf-16-le", "utf-16-be", "utf-16-le"]),
        ("utf-32", ["utf-32-be", "utf-32-le"]),
    ],
)
async def test_under_an_order_each_message_has_its_own_bom(name, forms):
    frames = [f"\ufeff{RUSSIAN}\ufeff".encode(form) for form in forms]
    found = await collect(sd.messages(generate(*frames), encoding=name))
    assert found == [frame.decode(name) for frame in frames]
