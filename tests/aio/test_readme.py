"""The README's examples, run as they stand."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from aio_support import FRENCH, PATIENCE, RUSSIAN, eventually, socket_pair

pytestmark = pytest.mark.anyio

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")


@pytest.fixture
def examples():
    names = {"printed": []}
    names["print"] = lambda text, end="\n": names["printed"].append(text + end)
    for block in re.findall(r"```python\n(.*?)```", README, re.DOTALL):
        exec(block, names)
    return names


async def test_download(examples):
    body = RUSSIAN.encode("cp1251")
    head = (
        b"HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\n\r\n"
    )

    async def reply(connection):
        async with connection:
            await connection.receive()
            await connection.send(head % len(body) + body)

    listener = await anyio.create_tcp_listener(local_host="127.0.0.1")
    async with listener, anyio.create_task_group() as group:
        group.start_soon(listener.serve, reply)
        port = listener.extra(anyio.abc.SocketAttribute.local_port)
        await examples["download"](f"http://127.0.0.1:{port}/")
        group.cancel_scope.cancel()
    assert "".join(examples["printed"]) == RUSSIAN


async def test_follow(examples, tmp_path):
    path = tmp_path / "app.log"
    path.write_bytes(f"{RUSSIAN}\n".encode("koi8-r") + f"{FRENCH}\n".encode("cp1252"))
    async with anyio.create_task_group() as group:
        group.start_soon(examples["follow"], path)
        await eventually(lambda: len(examples["printed"]) == 2)
        group.cancel_scope.cancel()
    assert examples["printed"] == [f"{RUSSIAN}\n", f"{FRENCH}\n"]


async def test_echo(examples):
    async with socket_pair() as (near, far), anyio.create_task_group() as group:
        group.start_soon(examples["echo_as_utf8"], far)
        await near.send("café\n".encode("cp1252"))
        with anyio.fail_after(PATIENCE):
            assert await near.receive() == "café\n".encode()
        await near.send_eof()


def test_commands(tmp_path):
    (tmp_path / "export.csv").write_bytes(FRENCH.encode("cp1252"))
    printed = [
        subprocess.check_output(
            [sys.executable, "-m", "stream_detect", *shlex.split(arguments, comments=True)],
            cwd=tmp_path,
        )
        for arguments in re.findall(r"^stream-detect (.*)", README, re.MULTILINE)
    ]
    assert printed[0].startswith(b"export.csv: cp1252")
    assert (tmp_path / "export.utf8.csv").read_text("utf-8") == FRENCH


def test_the_demo():
    output = subprocess.check_output([sys.executable, "-X", "utf8", ROOT / "examples/demo.py"])
    assert "Пассажиры пили чай".encode() in output
    assert re.search(rb"cp932, confidence 0\.99\d+, sure at byte \d+", output)


def test_links_lead_somewhere():
    for page in ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md"):
        for path, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                anchors = [
                    re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
                ]
                assert anchor in anchors, (page.name, path, anchor)
