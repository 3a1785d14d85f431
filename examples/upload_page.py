"""An upload page that shows a file's text, and offers other readings when it is unsure.

Run it, and open http://127.0.0.1:8000/ in a browser.
"""

import base64
from html import escape

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Route

import stream_detect as sd

#: Under this confidence, the user is asked.
SURE = 0.99
#: The file comes back in a hidden field, so that the server need keep nothing. That suits small
#: files only; give larger ones an id and store them.
LARGEST_FILE = 512 * 1024

UPLOAD_FORM = """
<form method="post" action="/" enctype="multipart/form-data">
  <input type="file" name="file" required> <button>Upload</button>
</form>
"""


def page(body: str, status: int = 200) -> HTMLResponse:
    return HTMLResponse(f"<!doctype html><title>Upload a text file</title>{body}", status)


def reading(data: bytes, chosen: str | None) -> HTMLResponse:
    try:
        document = sd.read(data)
        if chosen:
            # The choice is for the legacy text. Any lines in Unicode stay as they are.
            unicode = [name for name in document.encodings if name.startswith("utf-")]
            document = sd.read(data, candidates=[chosen, *unicode])
    except sd.StreamDetectError as error:
        return page(f"<p>{escape(str(error))}</p>{UPLOAD_FORM}", 400)
    body = f"<h1>Read as {escape(document.result.encoding)}</h1>"
    if not chosen and document.result.confidence < SURE:
        body += choices(data, document.alternatives())
    if count := document.replacements.total:
        body += f"<p>{count} damaged characters are shown as \ufffd.</p>"
    return page(f"{body}<pre>{escape(document.text)}</pre>{UPLOAD_FORM}")


def choices(data: bytes, alternatives: list[sd.Alternative]) -> str:
    if not alternatives:
        return ""
    items = "".join(
        f'<li><button name="encoding" value="{escape(detection.encoding)}">{escape(other)}</button>'
        f" in place of <q>{escape(current)}</q></li>"
        for detection, current, other in alternatives
    )
    return f"""
    <form method="post" action="/choose" enctype="multipart/form-data">
      <input type="hidden" name="data" value="{base64.b64encode(data).decode()}">
      <p>If the text looks wrong, pick the line that is right:</p>
      <ul>{items}</ul>
    </form>
    """


async def start(request: Request) -> HTMLResponse:
    return page(UPLOAD_FORM)


async def upload(request: Request) -> HTMLResponse:
    async with request.form() as form:
        data = await form["file"].read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        return page(f"<p>The file is over {LARGEST_FILE:,} bytes.</p>{UPLOAD_FORM}", 413)
    return await run_in_threadpool(reading, data, None)


async def choose(request: Request) -> HTMLResponse:
    async with request.form() as form:
        return await run_in_threadpool(reading, base64.b64decode(form["data"]), form["encoding"])


app = Starlette(
    routes=[
        Route("/", start),
        Route("/", upload, methods=["POST"]),
        Route("/choose", choose, methods=["POST"]),
    ]
)

if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=8000)
