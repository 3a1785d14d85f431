"""A Starlette endpoint that takes an upload in any encoding, and a client that sends it one."""

import asyncio
import socket

import httpx
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

import stream_detect as sd

UPLOAD = "Zażółć gęślą jaźń to znane zdanie.\nDziękujemy za przesłanie zgłoszenia.\n"


async def upload(request: Request) -> JSONResponse:
    stream = sd.lines(request, max_line=10_000)
    try:
        async for line in stream:
            print(line)
    except sd.StreamDetectError as error:
        return JSONResponse({"error": str(error)}, status_code=400)
    return JSONResponse({"encoding": stream.result.encoding})


app = Starlette(routes=[Route("/", upload, methods=["POST"])])


async def main() -> None:
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        serving = asyncio.create_task(server.serve([listener]))
        async with httpx.AsyncClient(trust_env=False) as client:
            print((await client.post(url, content=UPLOAD.encode("cp1250"))).json())
        server.should_exit = True
        await serving


if __name__ == "__main__":
    asyncio.run(main())
