"""charset-normalizer's interface, which `compat` hands out."""

import os
from collections.abc import Iterable
from contextlib import suppress
from encodings.aliases import aliases
from functools import cached_property
from typing import BinaryIO, TypeAlias

from stream_detect._detect import detect, rank
from stream_detect._document import read
from stream_detect._editing.relabelling import DeclarationCorrector
from stream_detect._encodings.labels import resolve_name
from stream_detect._encodings.records import ENCODINGS
from stream_detect._errors import UnknownEncodingError
from stream_detect._hints import BytesLike, Hints, as_view, check_hints
from stream_detect._layout.bom import MARKS
from stream_detect._result import Detection

_Path: TypeAlias = "str | bytes | os.PathLike[str] | os.PathLike[bytes]"

#: Programs try each match until one decodes, so a rival that is less likely than this is left out.
_NEGLIGIBLE = 0.001
#: What can be detected, beside the encodings that have statistics.
_SCHEMES = "ascii", "utf-16", "utf-32", "iso2022_jp", "iso2022_kr", "iso2022_cn", "hz"
_LANGUAGES = dict(
    pair.split("=")
    for pair in """
    af=Afrikaans ar=Arabic be=Belarusian bg=Bulgarian br=Breton ca=Catalan cs=Czech cy=Welsh
    da=Danish de=German el=Greek en=English eo=Esperanto es=Spanish et=Estonian eu=Basque fa=Farsi
    fi=Finnish fo=Faroese fr=French fy=Frisian ga=Irish gd=Gaelic gl=Galician he=Hebrew hr=Croatian
    hu=Hungarian is=Icelandic it=Italian ja=Japanese kk=Kazakh ko=Korean lb=Luxembourgish
    lt=Lithuanian lv=Latvian mk=Macedonian mn=Mongolian mt=Maltese nb=Norwegian nl=Dutch oc=Occitan
    pl=Polish pt=Portuguese ro=Romanian ru=Russian sk=Slovak sl=Slovene sq=Albanian sr=Serbian
    sv=Swedish tg=Tajik th=Thai tr=Turkish uk=Ukrainian ur=Urdu vi=Vietnamese yi=Yiddish
    zh-Hans=Chinese zh-Hant=Chinese
    """.split()  # noqa: SIM905
)


def _module_name(encoding: str) -> str:
    """charset-normalizer spells an encoding as its codec's module, and tells of a BOM apart."""
    name = encoding.removesuffix("-sig").replace("-", "_")
    return aliases.get(name, name)


class CharsetMatch:
    """One reading of some bytes. `str` gives its text."""

    def __init__(self, raw: bytes, detection: Detection, hints: Hints) -> None:
        self.raw, self._detection, self._hints = raw, detection, hints
        self.encoding = _module_name(str(detection.encoding))
        self.could_be_from_charset = [self.encoding]
        marks = MARKS if self.encoding.startswith("utf") else "\ufeff".encode("gb18030")
        self.bom = self.byte_order_mark = raw.startswith(marks)
        #: The probability that this reading is wrong.
        self.chaos = 1 - detection.confidence
        self.percent_chaos = round(100 * self.chaos, 3)

    @cached_property
    def _text(self) -> str:
        return read(self.raw, **self._hints).text.removeprefix("\ufeff")

    @cached_property
    def language(self) -> str:
        tag = self._detection.language or detect(self.output(), with_language=True).language
        return _LANGUAGES.get(tag or "", "Unknown")

    @property
    def languages(self) -> list[str]:
        return [] if self.language == "Unknown" else [self.language]

    @property
    def coherence(self) -> float:
        """The probability that this reading is right, or 0 if it is in no language that we know."""
        return self._detection.confidence if self.languages else 0.0

    @property
    def percent_coherence(self) -> float:
        return round(100 * self.coherence, 3)

    @property
    def encoding_aliases(self) -> list[str]:
        return [alias for alias, name in aliases.items() if name == self.encoding]

    def output(self, encoding: str = "utf_8") -> bytes:
        """The text in another encoding. In UTF-8, its declarations are corrected."""
        data = self._text.encode(encoding, "replace")
        if resolve_name(encoding) == "utf-8":
            return DeclarationCorrector("", None).feed(data, final=True)
        return data

    def __eq__(self, other: object) -> bool:
        if isinstance(other, CharsetMatch):
            return (self.encoding, self.raw) == (other.encoding, other.raw)
        return isinstance(other, str) and self.encoding in map(_module_name, _known([other]))

    def __lt__(self, other: "CharsetMatch") -> bool:
        return self.chaos < other.chaos

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<CharsetMatch {self.encoding!r}>"


class CharsetMatches(list[CharsetMatch]):
    """The likely readings, best first. Binary data has none."""

    def best(self) -> CharsetMatch | None:
        return next(iter(self), None)

    first = best

    def __getitem__(self, key: int | str) -> CharsetMatch:  # type: ignore[override]
        if not isinstance(key, str):
            return super().__getitem__(key)
        for match in self:
            if match == key:
                return match
        raise KeyError(key)


def from_bytes(
    sequences: BytesLike,
    steps: int = 5,
    chunk_size: int = 512,
    threshold: float = 0.2,
    cp_isolation: list[str] | None = None,
    cp_exclusion: list[str] | None = None,
    preemptive_behaviour: bool = True,
    explain: bool = False,
    language_threshold: float = 0.1,
    enable_fallback: bool = True,
) -> CharsetMatches:
    """The likely readings of all of the bytes.

    `cp_isolation` and `cp_exclusion` limit the encodings, and without `preemptive_behaviour` a
    declaration in the text is not believed. The other options have no effect.
    """
    data = as_view(sequences).tobytes()
    hints = Hints(content_type=None if preemptive_behaviour else "text/plain")
    if cp_isolation or cp_exclusion:
        wanted = _known(cp_isolation or [*_SCHEMES, *(record.name for record in ENCODINGS)])
        excluded = _known(cp_exclusion or [])
        hints["candidates"] = [name for name in wanted if name not in excluded]
        if not hints["candidates"]:
            return CharsetMatches()
    best, *rivals = rank(data, **hints)
    if not best.encoding or (cp_isolation and not _decodes(data, best.encoding)):
        return CharsetMatches()
    matches = CharsetMatches([CharsetMatch(data, best, hints)])
    for rival in rivals:
        if rival.confidence >= _NEGLIGIBLE and _decodes(data, str(rival.encoding)):
            matches.append(CharsetMatch(data, rival, Hints(encoding=rival.encoding)))
    return matches


def from_fp(fp: BinaryIO, *options: object, **named: object) -> CharsetMatches:
    """`from_bytes` for the rest of a binary file, which is left open."""
    return from_bytes(fp.read(), *options, **named)  # type: ignore[arg-type]


def from_path(path: _Path, *options: object, **named: object) -> CharsetMatches:
    """`from_bytes` for the file at a path."""
    with open(path, "rb") as file:
        return from_fp(file, *options, **named)


def is_binary(
    fp_or_path_or_payload: "str | os.PathLike[str] | BytesLike | BinaryIO",
    *options: object,
    **named: object,
) -> bool:
    """Whether a path, some bytes or a binary file has no reading as text."""
    source = fp_or_path_or_payload
    if isinstance(source, str | os.PathLike):
        return not from_path(source, *options, **named)
    data = source.read() if hasattr(source, "read") else source
    return not from_bytes(data, *options, **named)  # type: ignore[arg-type]


def _known(names: Iterable[str]) -> list[str]:
    """Programs pass lists of all Python's codecs, and we cannot detect every one."""
    known: list[str] = []
    for name in names:
        with suppress(UnknownEncodingError):
            check_hints(candidates=[name, "utf-8"])
            known.append(resolve_name(name))
    return known


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeError:
        return False
    return True
