"""Bodies from real servers, aiohttp's and uvicorn, each on a loop of its own."""

import asyncio
import gzip
import socket
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import aiohttp
import httpx
import pytest
import uvicorn
from aio_support import (
    CHINESE,
    FRENCH,
    JAPANESE,
    RUSSIAN,
    collect,
    cut,
    eventually,
    generate,
    running_tasks,
    take,
)
from aiohttp import web
from anyio.from_thread import start_blocking_portal
from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

import stream_detect as sd

pytestmark = pytest.mark.anyio
asyncio_only = pytest.mark.parametrize("anyio_backend", ["asyncio"])

# Text, its encoding, the header, and whether that lies.
BODIES = {
    "right": (RUSSIAN, "koi8-r", "text/plain; charset=KOI8-R", False),
    "browser label": (CHINESE + "𠀀", "gb18030", 'text/plain; charset="gb2312"', False),
    "missing": (JAPANESE, "cp932", "text/plain", False),
    "unknown label": (RUSSIAN, "cp1251", "text/plain; charset=rot13", False),
    "meta": (f'<meta charset="koi8-r">{RUSSIAN}', "koi8-r", "text/html", False),
    "utf-8 as latin-1": (FRENCH, "utf-8", "text/plain; charset=iso-8859-1", True),
    "cp1251 as utf-8": (RUSSIAN, "cp1251", "text/plain; charset=utf-8", True),
    "cp1251 as latin-1": (RUSSIAN, "cp1251", "text/plain; charset=iso-8859-1", True),
}


def reply(query):
    text, encoding, content_type, _ = BODIES[query["body"]]
    body = f"{text}\n".encode(encoding) * 4
    headers = {"Content-Type": content_type}
    if query["how"] == "gzipped":
        body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
    pause = {"dripped": 0.0005, "stalled": 0.3}.get(query["how"], 0.0)
    chunks = [body[:2], body[2:]] if query["how"] == "stalled" else cut(body, 13)
    return headers, generate(*(step for chunk in chunks for step in (chunk, pause)))


@asynccontextmanager
async def aiohttp_server(listener):
    async def download(request):
        headers, chunks = reply(request.query)
        response = web.StreamResponse(headers=headers)
        await response.prepare(request)
        async for chunk in chunks:
            await response.write(chunk)
        return response

    runner = web.ServerRunner(web.Server(download))
    await runner.setup()
    await web.SockSite(runner, listener).start()
    yield
    await runner.cleanup()


@asynccontextmanager
async def uvicorn_server(listener):
    async def download(request):
        headers, chunks = reply(request.query_params)
        return StreamingResponse(chunks, headers=headers)

    async def upload(request):
        async with sd.lines(request) as stream:
            lines = await collect(stream)
        return JSONResponse({"lines": lines, "overruled": stream.result.overruled})

    app = Starlette(routes=[Route("/", download), Route("/upload", upload, methods=["POST"])])
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    serving = asyncio.create_task(server.serve([listener]))
    yield
    server.should_exit = True
    await serving


@pytest.fixture(scope="module")
def urls():
    with (
        socket.create_server(("127.0.0.1", 0)) as first,
        socket.create_server(("127.0.0.1", 0)) as second,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(aiohttp_server(first)),
        portal.wrap_async_context_manager(uvicorn_server(second)),
    ):
        ports = {"aiohttp": first.getsockname()[1], "uvicorn": second.getsockname()[1]}
        yield {name: f"http://127.0.0.1:{port}/" for name, port in ports.items()}


def address(urls, body, how="chunked", server="aiohttp"):
    return f"{urls[server]}?{urlencode({'body': body, 'how': how})}"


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
@pytest.mark.parametrize("server", ["aiohttp", "uvicorn"])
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


@pytest.mark.parametrize("body", BODIES)
async def test_a_starlette_upload(urls, body):
    text, encoding, content_type, lies = BODIES[body]
    content = generate(*cut(f"{text}\r\n".encode(encoding) * 3, 11))
    async with httpx_client(headers={"Content-Type": content_type}) as client:
        answer = (await client.post(urls["uvicorn"] + "upload", content=content)).json()
    assert (answer["lines"], bool(answer["overruled"])) == ([text] * 3, lies)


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
