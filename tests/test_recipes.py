"""The code in docs/recipes.md, run as it stands."""

import base64
import quopri
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import anyio
import httpx
import pytest
from aio_support import FRENCH, JAPANESE, RUSSIAN, append, cut, eventually, generate

import stream_detect as sd

PAGE = Path(__file__).parents[1] / "docs" / "recipes.md"


@pytest.fixture(scope="module")
def recipes():
    names = {"sd": sd}
    for block in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        exec(block, names)
    return SimpleNamespace(**names)


@pytest.mark.anyio
async def test_crawler(recipes):
    page = f'<?xml version="1.0"?><meta charset="latin1"><a href="/next">{RUSSIAN}</a>'
    chunks = generate(*cut(page.encode("cp1251"), 20))
    transport = httpx.MockTransport(lambda _: httpx.Response(200, content=chunks))
    async with httpx.AsyncClient(transport=transport) as client:
        assert await recipes.links(client, "http://127.0.0.1/") == {RUSSIAN: "/next"}


@pytest.mark.anyio
async def test_log_shipper(recipes, tmp_path):
    log, sent = tmp_path / "app.log", []

    async def send(event):
        sent.append(event)

    async def ship_until(count):
        async with anyio.create_task_group() as group:
            group.start_soon(recipes.ship, f"{tmp_path}/*.log", tmp_path / "state.json", send)
            await eventually(lambda: len(sent) >= count)
            group.cancel_scope.cancel()

    append(log, f"{RUSSIAN}\n".encode("cp1251"))
    await ship_until(1)
    append(log, f"{JAPANESE}\n".encode())
    await ship_until(2)
    assert sent == [
        {"file": str(log), "offset": 0, "message": RUSSIAN},
        {"file": str(log), "offset": len(RUSSIAN) + 1, "message": JAPANESE},
    ]


def test_csv_import(recipes, tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(f'город;заметка\r\nТверь;"{RUSSIAN}\r\nИ всё."\r\n'.encode("cp1251"))
    assert recipes.read_table(path) == [{"город": "Тверь", "заметка": f"{RUSSIAN}\r\nИ всё."}]
    path.write_bytes(b"id;mark\r\n1;\xa6\r\n")
    with pytest.raises(ValueError, match="please check"):
        recipes.read_table(path)


def test_mail_parts(recipes):
    part = b"--cut\nContent-Type: text/plain%s\nContent-Transfer-Encoding: %s\n\n%s\n"
    mail = (
        b"Content-Type: multipart/mixed; boundary=cut\n\n"
        + part % (b"; charset=us-ascii", b"base64", base64.b64encode(RUSSIAN.encode("koi8-r")))
        + part % (b"", b"quoted-printable", quopri.encodestring(FRENCH.encode("cp1252")))
        + part % (b"; charset=iso-2022-jp", b"7bit", JAPANESE.encode("iso2022_jp"))
        + b"--cut--\n"
    )
    assert list(recipes.texts(mail)) == [RUSSIAN, FRENCH, JAPANESE]


@pytest.mark.parametrize("encoding", ["cp866", "utf-16-le"])
def test_subprocess(recipes, encoding):
    data = f"{RUSSIAN}\r\nГотово\r\n".encode(encoding)
    command = [sys.executable, "-c", f"import sys; sys.stdout.buffer.write({data!r})"]
    assert list(recipes.output(command)) == [RUSSIAN, "Готово"]


def test_mojibake(recipes, tmp_path):
    path = tmp_path / "saved twice"
    path.write_bytes(FRENCH.encode().decode("latin-1").encode())
    assert recipes.repaired(path) == [FRENCH]
