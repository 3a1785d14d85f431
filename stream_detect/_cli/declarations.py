"""Makes a document that has become UTF-8 say so: XML, HTML, CSS, Python and gettext.

Whether a word is an encoding's label follows from the text before it. So text passes through at
once, and only a label that a chunk has cut short waits for the next chunk.
"""

import re
from collections.abc import Iterator

from stream_detect._encodings.labels import resolve_label
from stream_detect._probers.declarations import MARKUP

#: Declarations are looked for in this many characters.
LIMIT = 1 << 16

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp")
_LABEL = r"(?P<label>[-\w.:]+)"

_MAY_DECLARE = r"\s*+(?:[<#@]|msgid|\w{0,4}\Z)"
_XML = rf"""\s*<\?xml\s[^>]*?\bencoding\s*=\s*["']{_LABEL}"""
_CSS = rf"""\s*@charset\s+["']{_LABEL}"""
# Emacs may add the kind of line end to the label.
_CODING_LINE = (
    r"(?:[ \t\f]*+(?:#[^\r\n]*+)?(?:\r\n?|\n))??[ \t\f]*+#[^\r\n]*?coding[:=][ \t]*"
    r"(?P<label>[-\w.]+?)(?:-unix|-dos|-mac)?(?![-\w.])"
)
_GETTEXT = (
    r'(?:#.*\n|\s)*+msgid ""\s+msgstr ""\s+(?:".*\n)*?'
    rf'"Content-Type: *text/plain; *charset={_LABEL}'
)
# The first three branches step over what only looks like a tag.
_META = rf"""(?isx)
    <!--.*?(?:-->|\Z)
  | <!\[CDATA\[.*?(?:]]>|\Z)
  | <(script|style|textarea)\b.*?(?:</\1|\Z)
  | <meta[\s/] (?:[^<>"']|"[^"]*+"|'[^']*+')*?
    (?<![-\w]) (?:content \s*+=\s*+ ["']? \s*+ (?:\w++/[-+\w]++ [\s;,]*+)?)?
    charset \s*+=\s*+ ["']? \s*+ {_LABEL}
"""


class DeclarationCorrector:
    def __init__(self, file_name: str, content_type: str | bytes | None) -> None:
        self._is_html = file_name.lower().endswith(_HTML_SUFFIXES) or (
            "html" in str(content_type).lower()
        )
        #: All the text so far, or None once no declaration can follow.
        self._head: str | None = ""
        self._passed = 0

    def feed(self, text: str, *, final: bool = False) -> str:
        if self._head is None or not (text or final):
            return text
        text = self._head + text
        if not (self._is_html or re.match(_MAY_DECLARE, text)):
            self._head = None
            return text[self._passed :]
        is_last = final or len(text) >= LIMIT
        pieces: list[str] = []
        position, end = self._passed, len(text)
        for match in sorted(self._declarations(text[:LIMIT]), key=re.Match.end):
            if match.start("label") < position or match.end() == LIMIT:
                continue
            if not is_last and re.compile(r"[-\w.:]*\Z").match(text, match.end()):
                end = match.start("label")
            elif _is_outdated(match):
                pieces += text[position : match.start("label")], "utf-8"
                position = match.end("label")
        self._head, self._passed = None if is_last else text, end
        return "".join([*pieces, text[position:end]])

    def _declarations(self, text: str) -> Iterator[re.Match[str]]:
        for pattern in _XML, _CSS, _CODING_LINE, _GETTEXT:
            if match := re.match(pattern, text):
                yield match
        opening = text.lstrip()[:32].encode()
        if self._is_html or opening.startswith(b"<?xml") or re.match(MARKUP, opening):
            yield from (match for match in re.finditer(_META, text) if match["label"])


def _is_outdated(match: re.Match[str]) -> bool:
    encoding = resolve_label(match["label"])
    # A comment such as "# Transfer encoding: chunked" declares nothing.
    is_prose = encoding is None and match.re.pattern == _CODING_LINE
    return encoding != "utf-8" and not is_prose
