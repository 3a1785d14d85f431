"""The code in docs/recipes.md, run as it stands."""

import asyncio
import base64
import quopri
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import duckdb
import httpx
import pytest
from aio_support import FRENCH, JAPANESE, PATIENCE, RUSSIAN, cut, generate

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


def test_editing_in_place(recipes, tmp_path):
    path, link = tmp_path / "letter", tmp_path / "link"
    path.write_bytes(f"{RUSSIAN}\r\n".encode("cp866"))
    path.chmod(0o640)
    link.symlink_to(path)
    recipes.replace_in_file(link, "дождь", "снег")
    with pytest.raises(UnicodeEncodeError):
        recipes.replace_in_file(link, "снег", "雪")
    assert path.read_bytes() == f"{RUSSIAN}\r\n".replace("дождь", "снег").encode("cp866")
    assert (path.stat().st_mode & 0o777, sorted(tmp_path.iterdir())) == (0o640, [path, link])


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_tables(recipes, tmp_path, encoding):
    path = tmp_path / "table"
    path.write_bytes(f"note,count\r\n{JAPANESE},1\r\n".encode(encoding))
    assert recipes.with_pandas(path).to_numpy().tolist() == [[JAPANESE, 1]]
    assert recipes.with_polars(path).rows() == [(JAPANESE, 1)]
    with duckdb.connect() as connection:
        recipes.into_duckdb(connection, path, "notes")
        assert connection.table("notes").fetchall() == [(JAPANESE, 1)]
    path.write_bytes(f"<meta charset={encoding}><table><tr><td>{JAPANESE}".encode(encoding))
    assert recipes.tables_in_page(path)[0].to_numpy().tolist() == [[JAPANESE]]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "cp850", "utf-16"])
def test_xml_whether_or_not_its_declaration_is_true(recipes, tmp_path, encoding):
    path, text = tmp_path / "cities.xml", f"Köln. {FRENCH}"
    path.write_bytes(f'<?xml version="1.0" encoding="ISO-8859-1"?><a>{text}</a>'.encode(encoding))
    for parse in recipes.with_elementtree, recipes.with_lxml:
        assert parse(path).getroot().text == text


@pytest.mark.asyncio
@pytest.mark.parametrize(("text", "encoding"), [(f"{RUSSIAN}\n", "koi8-r"), ("café? ", "cp1252")])
async def test_protocol(recipes, text, encoding):
    server = await asyncio.get_running_loop().create_server(recipes.Shout, "127.0.0.1", 0)
    async with server, asyncio.timeout(PATIENCE):
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writer.write(text.encode(encoding))
        assert await reader.readexactly(len(text)) == text.upper().encode(encoding)
        writer.write_eof()
        assert await reader.read() == b""
        writer.close()
        await writer.wait_closed()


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
