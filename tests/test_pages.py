"""The code on the pages about streams and files, run as it stands."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from aio_support import JAPANESE, RUSSIAN, socket_pair
from http_support import address


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def run(page):
        names = {}
        text = (Path(__file__).parents[1] / "docs" / page).read_text("utf-8")
        for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(block, names)
        return SimpleNamespace(**names)

    return run


@pytest.mark.parametrize("page", ["api.md", "chardet.md", "declarations.md"])
def test_the_assertions_on_a_page_hold(run, page):
    assert run(page).result


def test_the_worked_example_prints_the_tables_of_its_page():
    docs = Path(__file__).parents[1] / "docs"
    command = [sys.executable, "-X", "utf8", docs / "worked_example.py"]
    printed = subprocess.check_output(command, encoding="utf-8")
    headers = re.findall(r"^\|.*\n(?=\|---)", printed, re.MULTILINE)
    page = (docs / "detection.md").read_text("utf-8")
    assert [header in page for header in headers] == [True] * 4
    assert "encoding='cp866'" in printed


def test_files(run, urls, capsys):
    page = run("files.md")
    page.show(address(urls, "missing"))
    assert capsys.readouterr().out.endswith(f"{JAPANESE}\n" * 4)
    entries = [zipfile.ZipInfo(name.encode("cp866").decode("cp437")) for name in page.names]
    assert page.member_names(SimpleNamespace(infolist=lambda: entries)) == page.names


@pytest.mark.anyio
async def test_streams(run):
    page = run("streams.md")
    await page.read_until_it_breaks()
    async with socket_pair() as (near, far):
        await near.send(f"{RUSSIAN}\n".encode("koi8-r"))
        await near.send_eof()
        await page.serve(far)
        assert await near.receive() == f"{RUSSIAN.upper()}\n".encode("koi8-r")


@pytest.mark.asyncio
async def test_http(run, urls, capsys):
    page, url, text = run("http.md"), address(urls, "missing"), f"{JAPANESE}\n" * 4
    async with page.httpx_client() as client, page.aiohttp_session() as session:
        await page.show(client, url)
        assert capsys.readouterr().out == (await client.get(url)).text == text
        assert page.text_of(await client.get(url)) == text
        assert await (await session.get(url)).text() == text
    headers = {"Content-Type": b"text/html; charset=koi8-r"}
    assert page.decoded(SimpleNamespace(body=b"\xc4\xc1", headers=headers)) == "да"
