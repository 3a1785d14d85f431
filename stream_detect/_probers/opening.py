"""The first bytes, which tell whether ASCII bytes stand for ASCII characters.

They do not after a UTF-16 or UTF-32 BOM, in those forms without one, in EBCDIC or in binary data.
"""

import codecs
import re
from collections.abc import Callable
from typing import NamedTuple

from stream_detect._encodings.labels import superset
from stream_detect._encodings.records import EBCDIC
from stream_detect._encodings.stateless import MARKED_FORMS
from stream_detect._hints import Settings
from stream_detect._model import loaded
from stream_detect._probers.binary import SIGNATURES, has_signature, is_junk, odd_controls
from stream_detect._probers.patterns import compiled
from stream_detect._probers.shapes import (
    OPENING_SIZE,
    Layout,
    looks_like_ebcdic,
    starts_as_utf8,
    wide_by_shape,
)
from stream_detect._result import BINARY, SURE, Detection, Evidence

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_MARKS = tuple(_BOMS)
_HALF_MARKS = {mark[:length] for mark in _MARKS for length in range(1, len(mark))}
_NUL_RUN = bytes(8)


#: `judge_opening` answers by this many bytes.
LONGEST_OPENING = 1024

__all__ = ["LONGEST_OPENING", "Layout", "Opening", "judge_opening"]


class Opening(NamedTuple):
    layout: Layout
    #: For WIDE and for any BOM: what `detect` would say.
    detection: Detection | None = None
    #: The same encoding, by a name that states the byte order and strips no BOM.
    form: str | None = None
    #: The length of the BOM.
    bom: int = 0
    #: How many leading bytes are noise before text.
    noise: int = 0


def judge_opening(
    head: bytes, settings: Settings, *, force: bool, final: bool, delimiter: str | None = None
) -> Opening | None:
    """Judge a stream's first bytes, or return None if more are needed. May raise ModelNotLoaded."""
    head = head[:LONGEST_OPENING]
    if delimiter == "\0" and not head.startswith(_MARKS):
        head = head.replace(b"\0", b"\n")
    first = Head()
    first.feed(head)
    is_forced = force and not first.may_be_bom and head.strip(b"\0")
    if not (first.is_complete or final or is_forced or len(head) == LONGEST_OPENING):
        return None
    verdict = first.judge(settings, loaded)
    if isinstance(verdict, Layout):
        return Opening(verdict)
    if verdict is BINARY:
        return Opening(Layout.BINARY)
    if verdict.evidence is not Evidence.BOM:
        return Opening(Layout.WIDE, verdict, verdict.encoding)
    form = next(
        form
        for form in MARKED_FORMS[verdict.encoding or ""]
        if head.startswith("\ufeff".encode(form))
    )
    layout = Layout.ASCII if form == "utf-8" else Layout.WIDE
    return Opening(layout, verdict, form, len("\ufeff".encode(form)))


class Head:
    __slots__ = ("head", "is_complete")

    def __init__(self, head: bytes = b"") -> None:
        #: Each NUL run is cut down by a multiple of four, which keeps wide units aligned.
        self.head = head
        self.is_complete = False

    def feed(self, data: bytes) -> int | None:
        """If the opening is complete, the number of bytes of `data` that went into it."""
        position = 0
        while position < len(data):
            known = len(self.head)
            head = self.head + data[position : position + OPENING_SIZE - known]
            if (length := _early_end(head)) is not None:
                self.head, self.is_complete = head[:length], True
                return position + length - known
            position += len(head) - known
            if _NUL_RUN in head:
                head = re.sub(rb"\0{4}(?:\0{4})+", bytes(4), head)
                has_room = len(head.rstrip(b"\0")) + len(_NUL_RUN) <= OPENING_SIZE
                if has_room and head.endswith(bytes(4)):
                    # More of this run would only be cut down again.
                    match = compiled(rb"(?:\0{4})*+").match(data, position)
                    position = match.end() if match else position
            self.head, self.is_complete = head, len(head) == OPENING_SIZE
            if self.is_complete:
                return position
        return None

    @property
    def may_be_bom(self) -> bool:
        return self.head in _HALF_MARKS

    def judge(self, settings: Settings, need_model: Callable[[], object]) -> Detection | Layout:
        head = self.head
        if head.startswith(_MARKS):
            for mark, name in _BOMS.items():
                if head.startswith(mark) and settings.allows(name):
                    return settings.answer(name, 1.0, Evidence.BOM)
        if has_signature(head):
            return BINARY
        controls = odd_controls(head)
        is_binary = 4 * (len(controls) + head.count(0)) > len(head) and is_junk(head)
        is_plain = not controls and 0 not in head
        if not is_plain and (wide := wide_by_shape(head, settings)):
            return settings.answer(wide, SURE, Evidence.CODING_SCHEME)

        claimed = superset(settings.header or "")
        may_be_ascii = settings.allows_ascii_layout()
        may_be_ebcdic = (not may_be_ascii or looks_like_ebcdic(head, claimed)) and any(
            map(settings.allows, EBCDIC)
        )
        if may_be_ascii and not may_be_ebcdic:
            if head.isascii():
                if not claimed.startswith(("utf-16", "utf-32")) or (is_plain and len(head) > 8):
                    return BINARY if is_binary else Layout.ASCII
            elif not is_binary and (
                # Two spaces and no controls do not happen in UTF-16.
                (is_plain and head.count(32) > 1) or starts_as_utf8(head)
            ):
                return Layout.ASCII

        need_model()
        from stream_detect._probers.layouts import likeliest_layout

        return likeliest_layout(head, settings, may_be_ebcdic)


def _early_end(head: bytes) -> int | None:
    """The length of the opening, if a BOM, a signature or a line end cuts it short."""
    if head.startswith(_MARKS) and head not in _HALF_MARKS:
        return next(length for length in range(2, 5) if head[:length] not in _HALF_MARKS)
    if head.startswith(SIGNATURES):
        return len(head)
    start = 0
    while (end := head.find(10, start)) >= 0:
        line = head[:end]
        if odd_controls(line) or 0 in line or not (line.isascii() or starts_as_utf8(line)):
            return None
        # In UTF-16, 在上 is "(W\nN": a line that short must look more like text than that.
        if len(line.strip()) > 3 or line[-1:] == b"\r" or (len(line) > 1 and line.isalnum()):
            return end + 1
        start = end + 1
    return None
