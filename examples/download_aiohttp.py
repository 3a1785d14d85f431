"""Download a compressed CSV file that has no charset, line by line."""

import asyncio

import aiohttp
from aiohttp import web

import stream_detect as sd

TABLE = "駅,天気\r\n東京,朝から雨が降っています\r\n大阪,午後には晴れるでしょう\r\n"


async def serve(request: web.BaseRequest) -> web.Response:
    response = web.Response(body=TABLE.encode("cp932"), content_type="text/csv")
    response.enable_compression()
    return response


async def main() -> None:
    runner = web.ServerRunner(web.Server(serve))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}/"
    async with aiohttp.ClientSession() as session, session.get(url) as response:
        async for line in sd.lines(response):
            print(line.split(","))
    await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(main())
