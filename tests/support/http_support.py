"""Real servers on loopback, aiohttp's and uvicorn, on a loop of their own."""

import asyncio
import gzip
import socket
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlencode

import uvicorn
from aio_support import CHINESE, FRENCH, JAPANESE, RUSSIAN, collect, cut, generate
from aiohttp import web
from anyio.from_thread import start_blocking_portal
from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

import stream_detect as sd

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


async def report(source):
    async with sd.lines(source) as stream:
        lines = await collect(stream)
    result = stream.result
    return {"lines": lines, "evidence": result.evidence, "overruled": result.overruled}


@asynccontextmanager
async def aiohttp_server(listener):
    async def download(request):
        headers, chunks = reply(request.query)
        response = web.StreamResponse(headers=headers)
        await response.prepare(request)
        async for chunk in chunks:
            await response.write(chunk)
        return response

    async def truncated(request):
        response = web.StreamResponse(headers={"Content-Length": "999"})
        await response.prepare(request)
        await response.write(b"ann,67890\nbob,12")
        await asyncio.sleep(0.05)
        request.transport.close()
        return response

    async def upload(request):
        return web.json_response(await report(request))

    async def form(request):
        return web.json_response([await report(part) async for part in await request.multipart()])

    app = web.Application()
    app.add_routes([web.get("/", download), web.get("/truncated", truncated)])
    app.add_routes([web.post("/upload", upload), web.post("/form", form)])
    runner = web.AppRunner(app)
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
        return JSONResponse(await report(request))

    async def form(request):
        async with request.form() as fields:
            return JSONResponse([await report(file) for file in fields.values()])

    posts = [Route("/upload", upload, methods=["POST"]), Route("/form", form, methods=["POST"])]
    app = Starlette(routes=[Route("/", download), *posts])
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    task = asyncio.create_task(server.serve([listener]))
    yield
    server.should_exit = True
    await task


@contextmanager
def serving():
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
