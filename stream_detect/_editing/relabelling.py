"""Makes a document that has become UTF-8 say so.

Whether a word is an encoding's label follows from the text before it. So text passes through at
once, and only a label that a chunk has cut short waits for the next chunk.
"""

import re
from codecs import BOM_UTF8

from stream_detect._probers.declaration_grammar import encoding_named, outdated_labels

#: Declarations are looked for in this many bytes of UTF-8.
LIMIT = 1 << 18


class DeclarationCorrector:
    def __init__(self, file_name: str, content_type: str | bytes | None) -> None:
        self._file_name = "page.html" if "html" in str(content_type).lower() else file_name
        #: All the text so far, or None once no declaration can follow.
        self._head: bytes | None = b""
        self._passed = 0

    def feed(self, text: bytes, *, final: bool = False) -> bytes:
        if self._head is None or not (text or final):
            return text
        text = self._head + text
        is_last = final or len(text) >= LIMIT
        # A label at the very end may be cut short, and the line end says that it is not.
        head = (text + b"\n" * final)[:LIMIT]
        pieces: list[bytes] = []
        position, stop = self._passed, len(text)
        for start, end in outdated_labels(head, self._file_name):
            if start < position:
                continue
            if re.compile(rb"[-\w.:]*\Z").match(head, end):
                stop = stop if is_last else start
            else:
                pieces += text[position:start], b"utf-8"
                position = end
        self._head, self._passed = None if is_last else text, stop
        return b"".join([*pieces, text[position:stop]])


def false_label(head: bytes, file_name: str, *, is_ascii: bool) -> tuple[int, int] | None:
    """The place of the first declaration in UTF-8 text that names another encoding.

    A label that names none, such as the CHARSET of a gettext template, does not count here.
    """
    text = head.removeprefix(BOM_UTF8)
    skipped = len(head) - len(text)
    for start, end in outdated_labels(text[:LIMIT], file_name):
        label = text[start:end].decode().lower()
        is_true_of_ascii = is_ascii and label in ("ascii", "us-ascii")
        if encoding_named(label) not in (None, "utf-8") and not is_true_of_ascii:
            return skipped + start, skipped + end
    return None
