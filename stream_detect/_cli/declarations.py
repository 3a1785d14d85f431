"""Makes a document that has become UTF-8 say so: XML, HTML, CSS, gettext, and coding lines.

Whether a word is an encoding's label follows from the text before it. So text passes through at
once, and only a label that a chunk has cut short waits for the next chunk.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stream_detect._encodings.labels import resolve_label
from stream_detect._probers.declarations import MARKUP

#: Declarations are looked for in this many characters.
LIMIT = 1 << 16

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp")
#: These may start with a tag, but a meta tag in them is an example.
_PROSE_SUFFIXES = (".md", ".markdown", ".mdx")
#: Their interpreters take any comment with `coding:` at the top for a declaration.
_SCRIPT_SUFFIXES = (".py", ".pyw", ".pyi", ".pyx", ".pxd", ".rb")

_LABEL = r"(?P<label>[-\w.:]+)"
# Emacs may add the kind of line end to the label.
_CODING_LABEL = r"(?P<label>[-\w.]+?)(?:-unix|-dos|-mac)?(?![-\w.])"

_XML = rf"""\s*<\?xml\s[^>]*?\bencoding\s*=\s*["']{_LABEL}"""
_CSS = rf"""\s*@charset\s+["']{_LABEL}"""
_GETTEXT = (
    r'(?:#[^\r\n]*+|\s)*+msgid\s*""\s*msgstr\s*"(?:[^"\\]|\\.|"\s*")*?'
    rf"(?i:content-type: *text/plain; *charset=){_LABEL}"
)
# Emacs and Vim read their own forms, in a comment of any style. A quotation mark may open that
# comment, but one later in the line opens a string.
_EDITOR_LINE = (
    r"""(?:[^\r\n]*+(?:\r\n?|\n))??[.'\\"]{0,4}+[^\r\n"']*?"""
    r"(?:-\*-(?:[^\r\n;]{0,200}+;){0,20}?[ \t]*coding:[ \t]*"
    r"|\svim?:[^\r\n]{0,200}?\b(?:fileencoding|fenc)=)"
    rf"{_CODING_LABEL}"
)
_TOP_COMMENT = r"(?:[ \t\f]*+(?:#[^\r\n]*+)?(?:\r\n?|\n))??[ \t\f]*+#"
_SCRIPT_LINE = rf"{_TOP_COMMENT}[^\r\n]*?(?<![-\w])(?:en)?coding[:=][ \t]*{_CODING_LABEL}"
# In any other file, `# encoding=cp1251` may be a setting that was commented out.
_CODING_LINE = rf"{_TOP_COMMENT}[ \t]*coding[:=][ \t]*{_CODING_LABEL}"

_XHTML = r"(?is)\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!doctype[^>]*+>\s*)*+<html\b"
_PHP_CODE = r"""
    "(?:[^"\\]|\\.?)*+(?:"|\Z) | '(?:[^'\\]|\\.?)*+(?:'|\Z) | /\*.*?(?:\*/|\Z)
  | (?://|\#)(?:(?!\?>)[^\r\n])*+
  | <<<[ \t]*["']?(?P<heredoc>\w++).*?(?:\n[ \t]*+(?P=heredoc)\b|\Z)
  | (?!\?>).
"""
_ATTRIBUTE_TEXT = r"""(?:=\s*+"[^"]*+(?:"|\Z)|=\s*+'[^']*+(?:'|\Z)|[^<>])"""
# Every branch but that with the label steps over a place where a meta tag is only text.
_META = rf"""(?isx)
    <!--.*?(?:-->|\Z)
  | <!\[CDATA\[.*?(?:]]>|\Z)
  | <(?P<raw>script|style|textarea|xmp)\b.*?(?:</(?P=raw)|\Z)
  | <\?(?!xml)(?:{_PHP_CODE})*+
  | <%.*?(?:%>|\Z)
  | <meta[\s/] (?:[^<>"']|"[^"]*+"|'[^']*+')*?
    (?<![-\w]) (?:content \s*+=\s*+ ["']? \s*+ (?:\w++/[-+\w]++ [\s;,]*+)?)?
    charset \s*+=\s*+ ["']? \s*+ {_LABEL}
  | <[a-z]{_ATTRIBUTE_TEXT}*+
"""
#: A coding line, or the encoding of an XML declaration, starts within so many bytes.
_OPENING_SIZE = 512
#: The starts of HTML, CSS and gettext.
_MAY_HAVE_CHARSET = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:[<@]|(?:#[^\r\n]*+\s*+)*+msgid)")
_OTHER_THAN_UTF8 = rb"""(?:\s*+[:=]|\s)\s*+["']?+(?!(?i:utf-?8))"""


class OutdatedLabel(NamedTuple):
    label: str
    #: The text from the start of the file to the end of the label's line.
    text_so_far: str


class DeclarationCorrector:
    def __init__(self, file_name: str, content_type: str | bytes | None) -> None:
        self._file_name = "page.html" if "html" in str(content_type).lower() else file_name
        #: All the text so far, or None once no declaration can follow.
        self._head: str | None = ""
        self._passed = 0

    def feed(self, text: str, *, final: bool = False) -> str:
        if self._head is None or not (text or final):
            return text
        text = self._head + text
        is_last = final or len(text) >= LIMIT
        pieces: list[str] = []
        position, end = self._passed, len(text)
        for match in _declarations(text[:LIMIT], self._file_name):
            if match.start("label") < position or match.end() == LIMIT:
                continue
            if not is_last and re.compile(r"[-\w.:]*\Z").match(text, match.end()):
                end = match.start("label")
            elif _is_outdated(match):
                pieces += text[position : match.start("label")], "utf-8"
                position = match.end("label")
        self._head, self._passed = None if is_last else text, end
        return "".join([*pieces, text[position:end]])


def outdated_label(head: bytes, file_name: str, *, is_ascii: bool) -> OutdatedLabel | None:
    """The first declaration at the start of UTF-8 text that names another encoding.

    A label that names none, such as the CHARSET of a gettext template, does not count here.
    """
    if not may_be_outdated(head, file_name):
        return None
    text = head[: 4 * LIMIT].decode("utf-8-sig", "ignore")[:LIMIT]
    for match in _declarations(text, file_name):
        is_true_of_ascii = is_ascii and match["label"].lower() in ("ascii", "us-ascii")
        if encoding_named(match["label"]) not in (None, "utf-8") and not is_true_of_ascii:
            rest_of_line = re.split(r"[\r\n]", text[match.end() :], maxsplit=1)[0]
            return OutdatedLabel(match["label"], text[: match.end()] + rest_of_line)
    return None


def may_be_outdated(head: bytes, file_name: str) -> bool:
    """A quick test that most files fail, which spares decoding and parsing them."""
    if (start := head.find(b"coding", 0, _OPENING_SIZE)) >= 0 and re.search(
        b"coding" + _OTHER_THAN_UTF8, head[start : 2 * _OPENING_SIZE]
    ):
        return True
    if head.find(b"fenc=", 0, _OPENING_SIZE) >= 0:
        return True
    if _MAY_HAVE_CHARSET.match(head) or file_name.lower().endswith(_HTML_SUFFIXES):
        return bool(re.search(b"charset" + _OTHER_THAN_UTF8, head[: 4 * LIMIT].lower()))
    return False


def _declarations(text: str, file_name: str) -> list[re.Match[str]]:
    """In order of their places."""
    return sorted(_matches(text, file_name.lower()), key=re.Match.end)


def _matches(text: str, file_name: str) -> Iterator[re.Match[str]]:
    is_script = file_name.endswith(_SCRIPT_SUFFIXES) or re.match(r"#!.*(?:python|ruby)", text)
    coding_line = _SCRIPT_LINE if is_script else _CODING_LINE
    for pattern in _XML, _CSS, _GETTEXT, _EDITOR_LINE, coding_line:
        if match := re.match(pattern, text):
            yield match
    if _is_html(text, file_name):
        yield from (match for match in re.finditer(_META, text) if match["label"])


def _is_html(text: str, file_name: str) -> bool:
    if file_name.endswith(_HTML_SUFFIXES + _PROSE_SUFFIXES):
        return file_name.endswith(_HTML_SUFFIXES)
    opening = text.lstrip()[:32]
    # In other XML, such as XSLT, a meta tag speaks of some other document.
    if opening.startswith("<?xml"):
        return bool(re.match(_XHTML, text))
    return bool(re.match(MARKUP, opening.encode()))


def encoding_named(label: str) -> str | None:
    """Emacs, and Python after it, also know names such as `iso-latin-2` and `utf-8-auto`."""
    label = label.lower()
    if "utf-8" in label or "utf8" in label:
        return "utf-8"
    bare = re.sub(r"^(?:iso|cyrillic|chinese)-(?=[a-z])", "", label)
    return resolve_label(label) or resolve_label(bare.replace("latin-", "latin"))


def _is_outdated(match: re.Match[str]) -> bool:
    encoding = encoding_named(match["label"])
    # A comment such as "# coding: tidy" declares nothing, and `coding: binary` no encoding.
    is_comment = match.re.pattern in (_EDITOR_LINE, _SCRIPT_LINE, _CODING_LINE)
    return encoding != "utf-8" and not (encoding is None and is_comment)
