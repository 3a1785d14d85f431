"""Download a page whose server names the wrong charset, and print it as it arrives."""

import asyncio

import httpx

import stream_detect as sd

PAGE = "Поезд в Казань отправляется вечером.\nБилеты ещё есть, но их осталось немного.\n"


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    await reader.readuntil(b"\r\n\r\n")
    writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=iso-8859-1\r\n\r\n")
    writer.write(PAGE.encode("cp1251"))
    writer.close()
    await writer.wait_closed()


async def main() -> None:
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        async with httpx.AsyncClient(trust_env=False) as client, client.stream("GET", url) as reply:
            stream = sd.decode(reply)
            async for text in stream:
                print(text, end="")
    print(f"read as {stream.result.encoding}, not {stream.result.overruled}")


if __name__ == "__main__":
    asyncio.run(main())
