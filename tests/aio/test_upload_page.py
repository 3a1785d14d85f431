import gzip
import runpy
from pathlib import Path

import httpx
import lxml.html
import pytest
from aio_support import RUSSIAN

pytestmark = pytest.mark.anyio


@pytest.fixture
async def post():
    app = runpy.run_path(Path(__file__).parents[2] / "examples" / "upload_page.py")["app"]
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:

        async def post(path, **fields):
            response = await client.post(f"http://127.0.0.1{path}", **fields)
            return response.status_code, lxml.html.fromstring(response.text)

        yield post


async def test_a_clear_file_is_shown_as_text_with_no_question(post):
    text = f"<script>{RUSSIAN}</script>"
    _, page = await post("/", files={"file": text.encode("koi8-r")})
    assert (page.findtext(".//pre"), page.xpath("//li")) == (text, [])


async def test_the_user_can_pick_another_reading(post):
    _, page = await post("/", files={"file": b"<b>1</b>;\xa6"})
    button = page.xpath("//li/button")[-1]
    assert button.text != page.findtext(".//pre")
    fields = {**page.forms[0].fields, "encoding": button.get("value")}
    _, page = await post(page.forms[0].action, data=fields)
    assert (page.findtext(".//pre"), page.xpath("//li")) == (button.text, [])


async def test_a_compressed_file_is_named(post):
    status, page = await post("/", files={"file": gzip.compress(b"text")})
    assert (status, "gzip" in page.findtext(".//p")) == (400, True)
