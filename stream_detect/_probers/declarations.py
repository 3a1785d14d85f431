"""Finds the encoding that a document names for itself: in HTML, XML, CSS or a coding line.

The scanner is a chain of stages over a buffer of at most `LIMIT` bytes. A stage that runs out of
data names the byte that it needs, and is not run again until that byte arrives, so the work stays
linear however small the chunks are. The HTML stages follow the prescan of the HTML standard.
"""

import re
from collections.abc import Callable

from stream_detect._encodings.labels import resolve_label
from stream_detect._encodings.patterns import compiled
from stream_detect._probers.declaration_grammar import (
    ATTRIBUTE,
    CHARSET,
    CODING,
    CSS_OPENING,
    MARKUP,
    OPEN_QUOTE,
    XML_ENCODING,
    XML_OPENING,
)

LIMIT = 16 * 1024
#: Bytes within which a CSS rule, or the first field of a load file, must end.
_SHORT_LIMIT = 128
_THORN = 0xFE

_UNTYPED = (None, "", "application/octet-stream")
_HTML = ("text/html", "application/xhtml+xml")
_SPACE = b" \t\n\f\r"
#: Unless it is served as HTML, a document that declares anything starts with one of these.
FIRST_BYTES = _SPACE + b"<#@\xfe"

_LONGEST_OPENER = len(b"<!doctype ")
_CUT_MARKUP = rb"<[!?]?[-\w]{0,8}\Z"
_XML_ENCODING = XML_ENCODING + rb"""(?:"([^"]*+)"|'([^']*+)')"""
_CODING_LINE = rb"[ \t\f]*+#.*?" + CODING
_CSS_OPENING = CSS_OPENING + b' "'
_CSS_RULE = _CSS_OPENING + rb'([^"\n;]*+)(?:";|(?P<cut>"?\Z))'
#: A load file for legal review quotes each field with the þ of Windows-1252, and parts them with
#: DC4. No statistics would take so many thorns for letters.
_LOAD_FILE = rb"\xfe[ -~]*+(?:\xfe\x14\xfe|(?P<cut>(?:\xfe\x14?)?\Z))"

_ATTRIBUTE = rb"[\s/]*+(?:>|%b)" % ATTRIBUTE
_TAG_OPENING = rb"(?i)<(?:(?P<meta>meta)(?=[\s/])|/?[a-z][^\s>]*+(?=[\s>])|(?P<comment>!)(?=--))"
#: No markup is parsed until these have come, in this order. With `(?i)`, the search is slow.
_NEEDED_WORDS = rb"<[Mm][Ee][Tt][Aa]", rb"[Cc][Hh][Aa][Rr][Ss][Ee][Tt]"
# Text, and the everyday shapes of other tags, which can be passed over without the stages.
_UNREMARKABLE = (
    rb"(?i)(?:[^<]++|<(?=[^a-z!/?])|<(?!meta[\s/])/?[a-z][^\s>]*+"
    rb"""(?:\s++[-:\w]++(?:=(?:"[^"]*+"|'[^']*+'|\w[^\s>]*+))?+)*+[\s/]*+>)*+"""
)
_CONTENT_CHARSET = CHARSET + rb"""(?:"([^"]*+)"|'([^']*+)'|([^\s;]*+))"""


def _declared_encoding(label: bytes) -> str | None:
    name = resolve_label(label.decode("latin-1"))
    if name == "x-user-defined":
        return "cp1252"
    # Bytes that we could read as ASCII are not UTF-16 or UTF-32, whatever they say.
    return "utf-8" if name and name.startswith("utf") else name


def _meta_encoding(attributes: dict[bytes, bytes]) -> str | None:
    if b"charset" in attributes:
        return _declared_encoding(attributes[b"charset"])
    if attributes.get(b"http-equiv") == b"content-type" and (
        match := compiled(_CONTENT_CHARSET).search(attributes.get(b"content", b""))
    ):
        return _declared_encoding(b"".join(match.groups(b"")))
    return None


def may_declare(head: bytes, media_type: str | None) -> bool:
    return not head or head[0] in FIRST_BYTES or media_type in _HTML


class DeclarationScanner:
    """Feed it a stream from the start, which is at `offset`, until it is `done`."""

    def __init__(self, media_type: str | None, offset: int = 0) -> None:
        #: The stream offset just past each declaration, and what that names. A meta tag may take
        #: over from an XML declaration, so there can be two.
        self.found: list[tuple[int, str]] = []
        self.done = False
        #: The stream offsets of the first byte that it was fed, and of the next.
        self._origin = self.offset = offset
        self._media_type = media_type
        self._buffer, self._position, self._awaited = bytearray(), 0, b""
        #: How many of `_NEEDED_WORDS` have come, and how far the next has been searched for.
        self._words_met = self._searched = 0
        self._meta: dict[bytes, bytes] | None = None
        #: Returns whether it moved on; False is a wait for more data.
        self._stage: Callable[[DeclarationScanner], bool] = DeclarationScanner._opening
        if media_type not in _UNTYPED and media_type not in _HTML:
            self.done = not (self._is("xml") or self._is("css") or self._is("python"))

    def feed(self, chunk: bytes) -> None:
        self.offset += len(chunk)
        if self.done or not chunk:
            return
        buffer = self._buffer
        before = len(buffer)
        buffer += chunk[: LIMIT - before]
        if buffer.find(self._awaited, before) >= 0:
            while not self.done and self._stage(self):
                self._awaited = b""
        if self.done or len(buffer) == LIMIT:
            self.done = True
            self._meta = None
            buffer.clear()

    def _is(self, kind: str) -> bool:
        return self._media_type in _UNTYPED or kind in (self._media_type or "")

    def _go(self, stage: Callable[["DeclarationScanner"], bool], position: int) -> bool:
        self._stage, self._position = stage, position
        return True

    def _wait_for(self, byte: bytes) -> bool:
        self._awaited = byte
        return False

    def _finish(self, encoding: str | None = None, position: int = 0) -> bool:
        self.done = True
        if encoding:
            self.found.append((self._origin + position, encoding))
        return True

    def _opening(self) -> bool:
        buffer = self._buffer
        while self._position < len(buffer) and buffer[self._position] in _SPACE:
            self._position += 1
        start, html = self._position, self._media_type in _HTML
        if start == len(buffer):
            return False
        if buffer[start] == ord("<"):
            may_be_xml = buffer.startswith(b"<?", start) and (html or self._is("xml"))
            if may_be_xml and compiled(XML_OPENING).match(buffer, start):
                return self._go(DeclarationScanner._xml_declaration, start)
            if self._media_type in _UNTYPED and compiled(MARKUP).match(buffer, start):
                return self._go(DeclarationScanner._text, start)
            if len(buffer) - start <= _LONGEST_OPENER and compiled(_CUT_MARKUP).match(
                buffer, start
            ):
                return False
        elif buffer[start] == ord("#") and self._is("python"):
            return self._go(DeclarationScanner._coding_line, 0)
        elif buffer[0] == _THORN and self._media_type in _UNTYPED:
            return self._go(DeclarationScanner._load_file, 0)
        elif _CSS_OPENING.startswith(buffer[: len(_CSS_OPENING)]) and self._is("css"):
            return len(buffer) >= len(_CSS_OPENING) and self._go(DeclarationScanner._css_rule, 0)
        return self._go(DeclarationScanner._text, start) if html else self._finish()

    def _css_rule(self) -> bool:
        return self._fixed_form(_CSS_RULE, lambda match: _declared_encoding(match[1]))

    def _load_file(self) -> bool:
        return self._fixed_form(_LOAD_FILE, lambda _: "cp1252")

    def _fixed_form(self, form: bytes, encoding: Callable[[re.Match[bytes]], str | None]) -> bool:
        match = compiled(form).match(self._buffer, 0, _SHORT_LIMIT)
        if match and match["cut"] is None:
            return self._finish(encoding(match), match.end())
        return self._finish() if not match or match.end() == _SHORT_LIMIT else False

    def _coding_line(self) -> bool:
        start = self._position
        end = self._buffer.find(b"\n", start) + 1
        if not end:
            is_comment = self._buffer[start:].lstrip(_SPACE)[:1] in b"#"
            return self._wait_for(b"\n") if is_comment else self._finish()
        if match := compiled(_CODING_LINE).match(self._buffer, start, end):
            return self._finish(_declared_encoding(match[1]), end)
        return self._finish() if start else self._go(DeclarationScanner._coding_line, end)

    def _xml_declaration(self) -> bool:
        end = self._buffer.find(b">", self._position) + 1
        if not end:
            return self._wait_for(b">")
        match = compiled(_XML_ENCODING).search(self._buffer, self._position, end)
        if match and (encoding := _declared_encoding(b"".join(match.groups(b"")))):
            if self._media_type != "text/html":
                return self._finish(encoding, end)
            self.found.append((self._origin + end, encoding))
        return self._go(DeclarationScanner._text, end) if self._is("html") else self._finish()

    def _text(self) -> bool:
        buffer = self._buffer
        while self._words_met < len(_NEEDED_WORDS):
            start = max(self._searched - len("charset"), 0)
            word = compiled(_NEEDED_WORDS[self._words_met]).search(buffer, start)
            self._searched = word.end() if word else len(buffer)
            if not word:
                return False
            self._words_met += 1
        skipped = compiled(_UNREMARKABLE).match(buffer, self._position)
        assert skipped
        start = self._position = skipped.end()
        if match := compiled(_TAG_OPENING).match(buffer, start):
            if match["comment"]:
                return self._go(DeclarationScanner._comment, match.end())
            self._meta = {} if match["meta"] else None
            return self._go(DeclarationScanner._attributes, match.end())
        end = buffer.find(b">", start) + 1
        if not end:
            return self._wait_for(b">")
        return self._go(DeclarationScanner._text, end)

    def _comment(self) -> bool:
        end = self._buffer.find(b"-->", self._position)
        if end < 0:
            self._position = max(self._position, len(self._buffer) - 2)
            return self._wait_for(b">")
        return self._go(DeclarationScanner._text, end + 3)

    def _attributes(self) -> bool:
        attribute = compiled(_ATTRIBUTE)
        while match := attribute.match(self._buffer, self._position):
            self._position = match.end()
            name, *values = match.groups(b"")
            if not name:
                if self._meta and (encoding := _meta_encoding(self._meta)):
                    return self._finish(encoding, self._position)
                return self._go(DeclarationScanner._text, self._position)
            if self._meta is not None:
                self._meta.setdefault(bytes(name).lower(), b"".join(values).lower())
        quote = compiled(OPEN_QUOTE).match(self._buffer, self._position)
        return self._wait_for(bytes(quote[1]) if quote else b">")
