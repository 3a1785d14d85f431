"""Text in every encoding that we name, and what libraries that depend on a detector make of it.

Run as a script, it prints their readings as JSON. That takes a process of its own, since
`compat.install()` cannot be undone and must come before their imports.
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from samples import JAPANESE, TEXTS, legacy_cases

from stream_detect import compat
from stream_detect._encodings.records import EBCDIC

_UNICODE = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be"
SAMPLES = {encoding: text for encoding, _, text in legacy_cases()}
SAMPLES |= dict.fromkeys([*_UNICODE.split(), "iso2022_jp"], JAPANESE)
SAMPLES |= {
    "ascii": "Nothing but plain text.",
    "hz": TEXTS["zh-Hans"],
    "iso2022_cn": TEXTS["zh-Hans"],
    "iso2022_kr": TEXTS["ko"],
    "iso2022_jp_2": JAPANESE + TEXTS["ko"],
    "iso2022_jp_ext": JAPANESE + "ｱｲｽ",
    "iso2022_jp_2004": JAPANESE + "𠮟られた。",
    # With characters that the narrower encoding of the same family lacks.
    "cp932": JAPANESE + "①髙橋さんも一緒でした。",
    "cp949": TEXTS["ko"] + " 똠얌꿍을 먹었습니다.",
    # These come first, since html5lib stops feeding a detector that is sure of the narrower one.
    "cp51932": "①髙橋さんも一緒でした。" + JAPANESE,
    "x-mswin-936": "一共 €12。" + TEXTS["zh-Hans"],
    "cp874": f"“{TEXTS['th']}”",
}

#: lxml's wheels have these under no name.
LXML_LACKS = {
    *EBCDIC,
    *(f"cp{page}" for page in (437, 720, 737, 775, 852, 855, 856, 857, 858, 860, 861, 863, 864)),
    *("cp865", "cp869", "cp1006", "cp1125", "cp51932", "shift_jis_2004", "euc_jis_2004"),
    *("iso2022_jp_ext", "iso2022_jp_2004", "mac-farsi", "mac-arabic", "mac-romanian"),
    *("kamenicky", "mazovia", "mik"),
}


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        encoding = self.path[1:]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(SAMPLES[encoding].encode(encoding))

    def log_message(self, *arguments):
        pass


def _readers(port):
    import feedparser
    import html5lib
    import requests
    import trafilatura
    from bs4 import BeautifulSoup
    from pdfminer.utils import make_compat_str

    session = requests.Session()
    session.trust_env = False

    def page(name):
        return f"<html><body><p>{SAMPLES[name]}</p></body></html>".encode(name)

    def feed(name):
        return f"<rss><channel><title>{SAMPLES[name]}</title></channel></rss>".encode(name)

    return {
        "beautifulsoup": lambda name: BeautifulSoup(page(name), "lxml").get_text(),
        "html5lib": lambda name: "".join(html5lib.parse(page(name)).itertext()),
        "feedparser": lambda name: feedparser.parse(feed(name)).feed.get("title"),
        "pdfminer": lambda name: make_compat_str(SAMPLES[name].encode(name)),
        "trafilatura": lambda name: trafilatura.load_html(page(name)).findtext(".//p"),
        "requests": lambda name: session.get(f"http://127.0.0.1:{port}/{name}", timeout=30).text,
    }


def main():
    compat.install()
    # Several of the libraries would prefer it, where the benchmarks have installed it.
    sys.modules["cchardet"] = None
    with HTTPServer(("127.0.0.1", 0), _Pages) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        readers = _readers(server.server_port).items()
        readings = {library: {name: read(name) for name in SAMPLES} for library, read in readers}
    json.dump(readings, sys.stdout)


if __name__ == "__main__":
    main()
