"""Bodies from real servers, through real clients."""

import base64
import gzip
import quopri
from contextlib import asynccontextmanager
from functools import partial

import aiohttp
import httpx
import niquests
import pytest
import trio
import trio.testing
from aio_support import JAPANESE, RUSSIAN, collect, cut, eventually, generate, running_tasks, take
from http_support import BODIES, address

import stream_detect as sd

pytestmark = pytest.mark.anyio
asyncio_only = pytest.mark.parametrize("anyio_backend", ["asyncio"])
each_server = pytest.mark.parametrize("server", ["aiohttp", "uvicorn"])


def httpx_client(**options):
    # No certificates to load, and no proxy between us and loopback.
    return httpx.AsyncClient(verify=False, trust_env=False, **options)


@asynccontextmanager
async def httpx_get(url):
    async with httpx_client() as client, client.stream("GET", url) as response:
        yield response


@asynccontextmanager
async def aiohttp_get(url):
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        yield response


each_client = pytest.mark.parametrize(
    ("anyio_backend", "get"),
    [("asyncio", httpx_get), ("trio", httpx_get), ("asyncio", aiohttp_get)],
)


@each_client
@each_server
@pytest.mark.parametrize("how", ["chunked", "gzipped", "dripped"])
async def test_bodies_come_out_exact(urls, get, server, how):
    for body, (text, _, _, lies) in BODIES.items():
        async with get(address(urls, body, how, server)) as response:
            stream = sd.decode(response)
            assert "".join(await collect(stream)) == f"{text}\n" * 4
        assert bool(stream.result.overruled) == lies, body


@each_client
async def test_a_network_stall_does_not_force_a_guess(urls, get):
    async with get(address(urls, "missing", "stalled")) as response:
        assert await collect(sd.lines(response)) == [JAPANESE] * 4


@each_client
async def test_the_header_is_read_and_the_caller_can_replace_it(urls, get):
    async with get(address(urls, "right")) as response:
        await collect(stream := sd.lines(response))
        assert stream.result.evidence == "header"
    async with get(address(urls, "right")) as response:
        await collect(stream := sd.lines(response, content_type="text/plain"))
        assert stream.result.evidence == "statistics"


@each_client
async def test_a_body_that_was_already_read_is_not_lost(urls, get):
    async with get(address(urls, "missing")) as response:
        await (response.aread() if get is httpx_get else response.read())
        assert await collect(sd.lines(response)) == [JAPANESE] * 4


@pytest.mark.parametrize(
    ("anyio_backend", "get"), [("asyncio", httpx_get), ("asyncio", aiohttp_get)]
)
async def test_async_with_closes_an_unfinished_response(urls, get):
    async with get(address(urls, "missing", "stalled")) as response:
        before = running_tasks()
        async with sd.lines(response) as stream:
            await take(stream, 1)
        assert response.is_closed if get is httpx_get else response.closed
        await eventually(lambda: running_tasks() <= before)


@each_server
@pytest.mark.parametrize("body", BODIES)
async def test_the_body_of_a_request(urls, server, body):
    text, encoding, content_type, lies = BODIES[body]
    content = generate(*cut(f"{text}\r\n".encode(encoding) * 3, 11))
    async with httpx_client(headers={"Content-Type": content_type}) as client:
        answer = (await client.post(urls[server] + "upload", content=content)).json()
    assert (answer["lines"], bool(answer["overruled"])) == ([text] * 3, lies)


@each_server
async def test_uploaded_files_each_have_their_own_charset(urls, server):
    files = {
        "first": ("a.txt", f"{RUSSIAN}\n".encode("koi8-r") * 2000, "text/plain; charset=koi8-r"),
        "second": ("b.txt", JAPANESE.encode("cp932"), "text/plain"),
    }
    async with httpx_client() as client:
        first, second = (await client.post(urls[server] + "form", files=files)).json()
    assert (first["lines"], first["evidence"]) == ([RUSSIAN] * 2000, "header")
    assert (second["lines"], second["evidence"]) == ([JAPANESE], "statistics")


@asyncio_only
@pytest.mark.parametrize("transfer", ["binary", "8bit", "base64", "quoted-printable"])
async def test_a_part_may_be_larger_than_the_servers_limit_for_whole_ones(urls, transfer):
    body = f"{RUSSIAN}\n".encode("cp1251") * 16_000
    body = {"base64": base64.encodebytes, "quoted-printable": quopri.encodestring}.get(
        transfer, bytes
    )(body)
    data = b"--cut\r\nContent-Transfer-Encoding: %b\r\n\r\n%b\r\n--cut--\r\n" % (
        transfer.encode(),
        body,
    )
    headers = {"Content-Type": "multipart/mixed; boundary=cut"}
    async with httpx_client() as client:
        response = await client.post(urls["aiohttp"] + "form", content=data, headers=headers)
    assert response.json()[0]["lines"] == [RUSSIAN] * 16_000


@each_client
async def test_a_truncated_body_withholds_its_last_line(urls, get):
    async with get(urls["aiohttp"] + "truncated") as response:
        stream = sd.lines(response)
        assert await take(stream, 1) == ["ann,67890"]
        with pytest.raises((httpx.RemoteProtocolError, aiohttp.ClientPayloadError)):
            await take(stream, 1)
    assert stream.unfinished == "bob,12"


@each_client
async def test_a_body_that_was_read_and_released_is_not_lost(urls, get):
    async with get(address(urls, "missing")) as response:
        await (response.aread() if get is httpx_get else response.read())
    assert await collect(sd.lines(response)) == [JAPANESE] * 4


@each_client
async def test_a_body_that_was_released_unread_is_not_taken_for_empty(urls, get):
    async with get(address(urls, "missing")) as response:
        pass
    with pytest.raises((httpx.StreamClosed, aiohttp.ClientConnectionError)):
        await collect(sd.lines(response))


@asyncio_only
@pytest.mark.parametrize("stream", [False, True])
async def test_niquests(urls, stream):
    async with niquests.AsyncSession() as session:
        session.trust_env = False
        response = await session.get(address(urls, "right", "gzipped"), stream=stream)
        async with sd.lines(response) as lines:
            assert await collect(lines) == [RUSSIAN] * 4
    assert lines.result.evidence == "header"


def test_a_blocking_response_is_refused_at_the_call(urls):
    with (
        httpx.stream("GET", address(urls, "right"), verify=False, trust_env=False) as response,
        pytest.raises(TypeError, match="iter_lines"),
    ):
        sd.lines(response)


async def test_detect_as_the_encoding_of_an_httpx_response(urls):
    async with httpx_get(address(urls, "cp1251 as utf-8")) as response:
        response.encoding = "detect"
        assert await collect(response.aiter_lines()) == [RUSSIAN] * 4


async def test_httpx_default_encoding(urls):
    async with httpx_client(default_encoding=sd.httpx_default_encoding) as client:
        assert (await client.get(address(urls, "missing"))).text == f"{JAPANESE}\n" * 4


@asyncio_only
async def test_aiohttp_charset_resolver(urls):
    async with (
        aiohttp.ClientSession(fallback_charset_resolver=sd.aiohttp_charset_resolver) as session,
        session.get(address(urls, "meta")) as response,
    ):
        assert await response.text() == f"{BODIES['meta'][0]}\n" * 4


def test_binary_bodies_still_get_a_codec():
    assert sd.httpx_default_encoding(gzip.compress(RUSSIAN.encode() * 9) + bytes(99)) == "utf-8"


def stalling(headers, how, *chunks, **options):
    """What comes of a body that stalls for a minute after each chunk, and at what time."""

    async def main():
        steps = generate(*(step for chunk in chunks for step in (chunk, 60.0)))
        stream = how(httpx.Response(200, headers=headers, content=steps), **options)
        start = trio.current_time()
        return [(round(trio.current_time() - start), text) async for text in stream]

    return trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))


#: Alone, the second line would be read as cp1252.
DOUBTFUL = b"ASCII first\n\xe8. 4\n", "Příliš žluťoučký kůň úpěl ďábelské ódy.\n".encode("cp1250")


@pytest.mark.parametrize("how", [sd.decode, partial(sd.lines, keepends=True)])
@pytest.mark.parametrize(
    "headers",
    [{"content-type": "text/html"}, {"content-length": "57"}, {"content-disposition": "inline"}],
)
def test_a_document_waits_out_any_stall(headers, how):
    pieces = stalling(headers, how, *DOUBTFUL)
    assert "".join(text for _, text in pieces) == b"".join(DOUBTFUL).decode("cp1250")


@pytest.mark.parametrize("start", [b"ASCII first\n\xe8.", b"ASCII first\n\xe8. "])
def test_in_any_other_body_half_a_line_has_no_deadline(start):
    rest = b"".join(DOUBTFUL).removeprefix(start)
    pieces = stalling({"content-type": "text/plain"}, sd.decode, start, rest)
    assert "".join(text for _, text in pieces) == (start + rest).decode("cp1250")


@pytest.mark.parametrize(
    ("content_type", "options", "seconds"),
    [("text/plain", {}, 2), ("text/html", {"max_delay": 5}, 5)],
)
def test_a_feeds_line_has_a_deadline_and_so_has_the_callers_delay(content_type, options, seconds):
    pieces = stalling({"content-type": content_type}, sd.decode, *DOUBTFUL, **options)
    assert pieces[:2] == [(0, "ASCII first\n"), (seconds, "è. 4\n")]
