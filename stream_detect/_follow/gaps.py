"""Places where lines may be missing, and how they are reported."""

from typing import NamedTuple

from stream_detect._errors import GapError, GapKind

_REASONS: dict[GapKind, str] = {
    "missing": (
        "a file was removed or overwritten before it had been read to its end, "
        "or has gone where only rotations= would find it"
    ),
    "truncated": "a file was truncated before it had been read to its end",
    "unseen": "a file may have come and gone unseen",
    "unreadable": "a file is damaged, or is in a format that is not read",
}


class Gap(NamedTuple):
    """The fields of a `GapError`."""

    kind: GapKind
    file_id: str | None = None
    offset: int | None = None
    is_certain: bool = False
    #: If there is more to say than the kind does.
    reason: str = ""

    def error(self, path: str) -> GapError:
        error = GapError(f"lines of {path} may be missing: {self.reason or _REASONS[self.kind]}")
        error.path = path
        error.kind, error.file_id, error.offset, error.is_certain = self[:4]
        return error
