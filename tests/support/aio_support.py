"""Sample text, sources and checks that the async tests share."""

import asyncio
from contextlib import asynccontextmanager

import anyio
import sniffio
import trio

RUSSIAN = "Вечером пошёл дождь, и мы остались дома читать старые письма от бабушки."
JAPANESE = "今日は朝から雨が降っていたので、家で本を読んで過ごしました。"
FRENCH = "Le garçon a préféré rester à la fenêtre, où la lumière était déjà très douce."
CHINESE = "上海的早晨很安静，我们沿着河边慢慢地走到了车站。"
KOREAN = "오늘은 아침부터 비가 내려서 집에서 책을 읽으며 지냈습니다."

SAMPLES = [
    (RUSSIAN, "cp1251"),
    (RUSSIAN, "koi8-r"),
    (JAPANESE, "cp932"),
    (JAPANESE, "iso2022_jp"),
    (FRENCH, "cp1252"),
    (CHINESE, "gb18030"),
    (CHINESE, "utf-16"),
    (KOREAN, "cp949"),
    (KOREAN, "utf-8"),
]

#: Seconds after which a test has hung. Nothing is expected to take nearly this long.
PATIENCE = 20


def cut(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


async def generate(*steps):
    """Yield bytes, sleep for a number, wait for an event, raise an exception."""
    for step in steps:
        if isinstance(step, float):
            await anyio.sleep(step)
        elif isinstance(step, anyio.Event):
            await step.wait()
        elif isinstance(step, BaseException):
            raise step
        else:
            yield step


async def collect(stream):
    with anyio.fail_after(PATIENCE):
        return [item async for item in stream]


async def take(stream, count):
    with anyio.fail_after(PATIENCE):
        return [await anext(stream) for _ in range(count)]


async def assert_silent(stream, seconds=0.15):
    with anyio.move_on_after(seconds):
        raise AssertionError(f"unexpected {await anext(stream)!r}")


async def eventually(condition):
    with anyio.fail_after(PATIENCE):
        while not condition():
            await anyio.sleep(0.005)


def running_tasks():
    if sniffio.current_async_library() == "asyncio":
        return asyncio.all_tasks()
    return {
        task for n in trio.lowlevel.current_root_task().child_nurseries for task in n.child_tasks
    }


@asynccontextmanager
async def socket_pair():
    async with await anyio.create_tcp_listener(local_host="127.0.0.1") as listener:
        port = listener.extra(anyio.abc.SocketAttribute.local_port)
        async with (
            await anyio.connect_tcp("127.0.0.1", port) as near,
            await listener.listeners[0].accept() as far,
        ):
            yield near, far


def append(path, data):
    with open(path, "ab") as file:
        file.write(data)


def rotate(path):
    """As logrotate does: .1 becomes .2, and the log becomes .1."""
    names = [path]
    while names[-1].exists():
        names.append(path.with_name(f"{path.name}.{len(names)}"))
    for index in reversed(range(len(names) - 1)):
        names[index].rename(names[index + 1])
