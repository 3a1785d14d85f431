"""A TCP server that answers each line in UTF-8, whatever encoding its clients speak."""

import anyio
from anyio.abc import SocketAttribute, SocketStream

import stream_detect as sd

CLIENTS = {
    "koi8-r": "Добрый вечер, как у вас дела?",
    "euc_kr": "안녕하세요, 오늘 날씨가 참 좋네요.",
    "cp1252": "Un café, s'il vous plaît.",
    "utf-16": "Καλημέρα σε όλους.",
}


async def serve(connection: SocketStream) -> None:
    async with sd.lines(connection) as lines:
        async for line in lines:
            await connection.send(f"{lines.result.encoding}: {line}\n".encode())


async def main() -> None:
    listener = await anyio.create_tcp_listener(local_host="127.0.0.1")
    port = listener.extra(SocketAttribute.local_port)
    async with listener, anyio.create_task_group() as tasks:
        tasks.start_soon(listener.serve, serve)
        for encoding, message in CLIENTS.items():
            connection = await anyio.connect_tcp("127.0.0.1", port)
            async with sd.lines(connection, encoding="utf-8") as replies:
                await connection.send(f"{message}\n".encode(encoding))
                print(await anext(replies))
        tasks.cancel_scope.cancel()


if __name__ == "__main__":
    anyio.run(main)
