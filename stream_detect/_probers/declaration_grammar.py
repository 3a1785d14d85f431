"""How a document names its own encoding: in XML, HTML, CSS, gettext, or a coding line.

The detector's scanner and `outdated_labels` are both made of the parts at the top. The scanner
looks only where a standard tells a reader to. Whoever rewrites a file must find every label that
some reader might believe, and no text that merely looks like one.
"""

import re
from collections.abc import Iterable, Iterator

from stream_detect._encodings.labels import resolve_label
from stream_detect._encodings.patterns import compiled

# Tags by which browsers sniff HTML, and a few more. `<34>` and `<alice>` start logs.
MARKUP = (
    rb"(?i)<(?:!--|\?php|(?:!doctype|html|head|meta|link|title|script|style|body|frameset|iframe"
    rb"|div|span|center|font|table|h1|br|a|b|p)[\s/>])"
)
XML_OPENING = rb"<\?xml\s"
XML_ENCODING = rb"\sencoding\s*+=\s*+"
CSS_OPENING = b"@charset"
CHARSET = rb"charset\s*+=\s*+"
# Emacs may add the kind of line end to the label.
_CODING_LABEL = rb"(?P<label>[-\w.]+?)(?:-unix|-dos|-mac)?(?![-\w.])"
CODING = rb"coding[:=][ \t]*+" + _CODING_LABEL

_NAME = rb"[^\s/>][^\s/>=]*+"
# Every form looks one byte past its end, so that a cut attribute never matches.
_VALUE = rb"""(?:=\s*+(?:"([^"]*+)"|'([^']*+)'|(?!["'])([^\s>]*+)(?=[\s>]))|(?=[^=]))"""
ATTRIBUTE = rb"(%b)\s*+%b" % (_NAME, _VALUE)
OPEN_QUOTE = rb"""[\s/]*+%b\s*+=\s*+(["'])""" % _NAME

# Each whole form ends in its label, so that it can be told from the text so far.
_LABEL = rb"(?P<label>[-\w.:]+)"
_XML = rb"""\s*+(?=%b)[^>]*?%b["']%b""" % (XML_OPENING, XML_ENCODING, _LABEL)
_CSS = rb"""\s*+%b\s+["']%b""" % (CSS_OPENING, _LABEL)
_GETTEXT = (
    rb'(?:#[^\r\n]*+|\s)*+msgid\s*""\s*msgstr\s*"(?:[^"\\]|\\.|"\s*")*?'
    rb"(?i:content-type: *text/plain; *%b)%b" % (CHARSET, _LABEL)
)
_FORM_BY_FIRST_BYTE = {b"<": _XML, b"@": _CSS, b"#": _GETTEXT, b"m": _GETTEXT}
# Emacs and Vim read their own forms, in a comment of any style. A quotation mark may open that
# comment, but one later in the line opens a string.
_EDITOR_LINE = (
    rb"""(?:[^\r\n]*+(?:\r\n?|\n))??[.'\\"]{0,4}+[^\r\n"']*?"""
    rb"(?:-\*-(?:[^\r\n;]{0,200}+;){0,20}?[ \t]*coding:[ \t]*"
    rb"|\svim?:[^\r\n]{0,200}?\b(?:fileencoding|fenc)=)" + _CODING_LABEL
)
_TOP_COMMENT = rb"(?:[ \t\f]*+(?:#[^\r\n]*+)?(?:\r\n?|\n))??[ \t\f]*+#"
_SCRIPT_LINE = _TOP_COMMENT + rb"[^\r\n]*?(?<![-\w])(?:en)?" + CODING
# In any other file, `# encoding=cp1251` may be a setting that was commented out.
_CODING_LINE = _TOP_COMMENT + rb"[ \t]*" + CODING
#: The keyword of a coding line comes within so many bytes.
_TOP_SIZE = 1024

_XHTML = rb"(?is)\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!doctype[^>]*+>\s*)*+<html\b"
_PHP_CODE = rb"""
    "(?:[^"\\]|\\.?)*+(?:"|\Z) | '(?:[^'\\]|\\.?)*+(?:'|\Z) | /\*.*?(?:\*/|\Z)
  | (?://|\#)(?:(?!\?>)[^\r\n])*+
  | <<<[ \t]*["']?(?P<heredoc>\w++).*?(?:\n[ \t]*+(?P=heredoc)\b|\Z)
  | (?!\?>).
"""
# Every branch but that with the label steps over a place where a meta tag is only text.
_META = rb"""(?isx)
    <!--.*?(?:-->|\Z)
  | <!\[CDATA\[.*?(?:]]>|\Z)
  | <(?P<raw>script|style|textarea|xmp)\b.*?(?:</(?P=raw)|\Z)
  | <\?(?!xml)(?:%(php)b)*+
  | <%%.*?(?:%%>|\Z)
  | <meta(?=[\s/]) (?:%(attribute)b)*? [\s/;]*+
    (?:content \s*+=\s*+ ["']? \s*+ (?:\w++/[-+\w]++ [\s;,]*+)?)? %(charset)b ["']? \s*+ %(label)b
  | <[a-z][^\s<>]*+ (?>%(attribute)b)* (?:%(open_quote)b.*)?
""" % {
    b"php": _PHP_CODE,
    b"attribute": rb"[\s/]*+(?!<)" + ATTRIBUTE,
    b"charset": CHARSET,
    b"label": _LABEL,
    b"open_quote": OPEN_QUOTE,
}
_OTHER_CHARSET = rb"""%b["']?+(?!utf-?8)""" % CHARSET

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp")
#: These may start with a tag, but a meta tag in them is an example.
_PROSE_SUFFIXES = (".md", ".markdown", ".mdx")
#: Their interpreters take any comment with `coding:` at the top for a declaration.
_SCRIPT_SUFFIXES = (".py", ".pyw", ".pyi", ".pyx", ".pxd", ".rb")


def outdated_labels(head: bytes, file_name: str) -> list[tuple[int, int]]:
    """Where each label other than UTF-8 starts and ends, in UTF-8 text that has no BOM."""
    # Most files have none, so a cheap test comes before each form.
    first, file_name = head.lstrip()[:1], file_name.lower()
    places: list[tuple[int, int]] = []
    if head.find(b"coding", 0, _TOP_SIZE) >= 0 or head.find(b"fenc=", 0, _TOP_SIZE) >= 0:
        is_script = file_name.endswith(_SCRIPT_SUFFIXES) or re.match(rb"#!.*(?:python|ruby)", head)
        forms = _EDITOR_LINE, _SCRIPT_LINE if is_script else _CODING_LINE
        # A comment such as "# coding: tidy" declares nothing, and `coding: binary` no encoding.
        places += _outdated([compiled(form).match(head) for form in forms], ("utf-8", None))
    if first in _FORM_BY_FIRST_BYTE:
        places += _outdated([compiled(_FORM_BY_FIRST_BYTE[first]).match(head)])
    may_be_html = first == b"<" or file_name.endswith(_HTML_SUFFIXES)
    if may_be_html and _is_html(head, file_name) and compiled(_OTHER_CHARSET).search(head.lower()):
        places += _outdated(compiled(_META).finditer(head))
    return places and sorted(set(places))


def _outdated(
    matches: Iterable[re.Match[bytes] | None], fine: tuple[str | None, ...] = ("utf-8",)
) -> Iterator[tuple[int, int]]:
    """A label that ends the text may be cut short, and so cannot be called fine."""
    for match in matches:
        if match and (label := match["label"]):
            is_last = match.end() == len(match.string)
            if is_last or encoding_named(label.decode()) not in fine:
                yield match.span("label")


def _is_html(head: bytes, file_name: str) -> bool:
    if file_name.endswith(_HTML_SUFFIXES + _PROSE_SUFFIXES):
        return file_name.endswith(_HTML_SUFFIXES)
    opening = head.lstrip()
    # In other XML, such as XSLT, a meta tag speaks of some other document.
    return bool(compiled(_XHTML if opening.startswith(b"<?xml") else MARKUP).match(opening))


def encoding_named(label: str) -> str | None:
    """Emacs, and Python after it, also know names such as `iso-latin-2` and `utf-8-auto`."""
    label = label.lower()
    if "utf-8" in label or "utf8" in label:
        return "utf-8"
    bare = re.sub(r"^(?:iso|cyrillic|chinese)-(?=[a-z])", "", label)
    return resolve_label(label) or resolve_label(bare.replace("latin-", "latin"))
