"""What is known of a stream apart from its text: the caller's hints, and its own declaration."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from stream_detect._encodings.labels import superset
from stream_detect._encodings.records import keeps_ascii
from stream_detect._result import BINARY, SURE, Detection, Evidence

#: How many different settings are kept, with all that has been worked out from them.
REMEMBERED_SETTINGS = 128
# Looking up a member of an Enum is slow.
_BOM = Evidence.BOM


class Settings:
    """Streams share these, so they never change. `settings_for` makes them."""

    def __init__(
        self,
        order: str | None = None,
        media_type: str | None = None,
        header: str | None = None,
        language: str | None = None,
        candidates: tuple[str, ...] | None = None,
        fallback: str | None = None,
        declaration: str | None = None,
    ) -> None:
        self._hints = order, media_type, header, language, candidates, fallback
        self.media_type, self.header, self.declaration = media_type, header, declaration
        self.language, self.candidates, self.fallback = language, candidates, fallback
        self._families = None if candidates is None else frozenset(map(_family, candidates))

        claims = (header, Evidence.HEADER), (declaration, Evidence.DECLARATION)
        #: The encodings that are claimed for the stream, in order of precedence.
        self.claims = [(name, source) for name, source in claims if name and self.allows(name)]
        self.expects_utf8 = "utf-8" in (header, declaration) and self.allows("utf-8")
        self.allows_ascii_layout = candidates is None or any(map(keeps_ascii, candidates))
        is_declared_otherwise = header is not None and not keeps_ascii(header)
        self.doubts_ascii_layout = is_declared_otherwise or not self.allows_ascii_layout

        self.ordered = Detection(order, 1.0, None, Evidence.CALLER) if order else None
        #: The answer for UTF-8 without errors, unless the candidates rule it out.
        self.utf8_answer = (
            self.answer("utf-8", SURE, Evidence.CODING_SCHEME) if self.allows("utf-8") else None
        )
        self.plain_answer = self._answer_for_ascii()

    def __reduce__(self) -> tuple[object, ...]:
        return settings_for, (*self._hints, self.declaration)

    def with_declaration(self, encoding: str | None) -> Settings:
        return settings_for(*self._hints, encoding)

    def allows(self, name: str) -> bool:
        return self._families is None or _family(name) in self._families

    def allows_any(self, names: Iterable[str]) -> bool:
        return self._families is None or not self._families.isdisjoint(map(_family, names))

    def answer(
        self, name: str, confidence: float, evidence: Evidence, language: str | None = None
    ) -> Detection:
        """Credit an answer to the claim that it bears out, and note one that it contradicts."""
        overruled = None
        for claimed, source in self.claims:
            if claimed == name or _family(claimed) == _family(name):
                evidence = evidence if evidence is _BOM else source
                break
            overruled = overruled or claimed
        # This takes a quarter of the time of the constructor.
        return tuple.__new__(Detection, (name, confidence, language, evidence, overruled))

    def _answer_for_ascii(self) -> Detection:
        """Any encoding that keeps ASCII as it is reads it rightly."""
        names = [name for name, _ in self.claims]
        names += [name for name in ("ascii", "utf-8") if self.allows(name)]
        names += self.candidates or ()
        name = next(filter(keeps_ascii, names), None)
        return self.answer(name, 1.0, Evidence.CODING_SCHEME) if name else BINARY


@lru_cache(maxsize=REMEMBERED_SETTINGS)
def _family(name: str) -> str:
    """One name for all the encodings that a caller who names any of them would accept."""
    if name.startswith(("utf-", "iso2022_jp")):
        return "iso2022_jp" if name[0] == "i" else "-".join(name.split("-")[:2])
    return {"big5hkscs": "cp950", "cp51932": "euc_jp"}.get(name) or superset(name)


@lru_cache(maxsize=REMEMBERED_SETTINGS)
def settings_for(*fields: Any) -> Settings:
    """Takes the arguments of `Settings`."""
    return Settings(*fields)


NO_HINTS = settings_for()
