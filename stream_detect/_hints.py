"""What the caller tells us, checked once and put in canonical form."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias, TypedDict, TypeVar, cast

from stream_detect._encodings.labels import parse_content_type, resolve_name, superset
from stream_detect._encodings.records import INDEX
from stream_detect._errors import UnknownEncodingError
from stream_detect._settings import NO_HINTS, REMEMBERED_SETTINGS, Settings, settings_for

if TYPE_CHECKING:
    from mmap import mmap

BytesLike: TypeAlias = "bytes | bytearray | memoryview | mmap"
#: What people pass to a streaming interface when they want `read`.
IN_MEMORY_OR_PATH = str, bytes, bytearray, memoryview, PathLike
#: The default `max_hold` where nobody waits for the bytes as they come.
FILE_MAX_HOLD = 16 * 1024 * 1024

_LANGUAGE_ALIASES = {"no": "nb", "nn": "nb", "iw": "he", "bs": "hr"}
_TRADITIONAL_CHINESE = {"hant", "tw", "hk", "mo"}


class Hints(TypedDict, total=False):
    """What a caller may know of the encoding. Every interface takes these as keywords."""

    encoding: str | None
    content_type: str | bytes | None
    language: str | None
    candidates: Iterable[str] | None
    fallback: str | None


class DecoderOptions(Hints, total=False):
    errors: str
    max_hold: int
    mixed: bool


_OPTION_HELP = {
    "encoding": "Use this encoding, and detect nothing.",
    "content_type": "A Content-Type header. Its charset stands unless the bytes contradict it.",
    "language": 'The likely language, as in "pl" or "ru_RU".',
    "candidates": "The only encodings that may be chosen.",
    "fallback": 'The encoding to use when the evidence is too weak; "cp1252" by default.',
    "errors": 'What to do with damaged bytes: "replace" (the default), "strict" or any handler.',
    "max_hold": "The most bytes that may wait for evidence.",
    "mixed": "Expect lines in several legacy encodings.",
}
_Documented = TypeVar("_Documented")


def lists_options(options: type[object]) -> Callable[[_Documented], _Documented]:
    """Add the keywords behind `**options` to a docstring, since `help` cannot find them."""
    listing = "".join(f"    {name}: {_OPTION_HELP[name]}\n" for name in options.__annotations__)

    def add_listing(documented: _Documented) -> _Documented:
        # Python 3.13 and later strip a docstring's indentation, and earlier versions do not.
        text = (documented.__doc__ or "").replace("\n    ", "\n").rstrip()
        documented.__doc__ = f"{text}\n\nOptions:\n{listing}"
        return documented

    return add_listing


def hints_among(options: DecoderOptions) -> Hints:
    names = Hints.__optional_keys__
    return cast(Hints, {name: value for name, value in options.items() if name in names})


def check_hints(
    *,
    encoding: str | None = None,
    content_type: str | bytes | None = None,
    language: str | None = None,
    candidates: Iterable[str] | None = None,
    fallback: str | None = None,
    **unknown: object,
) -> Settings:
    if unknown:
        raise _unknown_option(next(iter(unknown)))
    if isinstance(content_type, bytes):
        content_type = content_type.decode("latin-1")
    if type(content_type) is str and encoding is language is candidates is fallback is None:
        return _header_settings(content_type)
    for hint, value in ("content_type", content_type), ("language", language):
        if value is not None and not isinstance(value, str):
            raise TypeError(f"{hint} must be a str, not {type(value).__name__}")
    declared = _header_settings(content_type) if content_type else NO_HINTS
    order = None if encoding is None else resolve_name(encoding)
    allowed = None if candidates is None else _check_candidates(candidates)
    if allowed and len(allowed) == 1 and not _can_detect(allowed[0]):
        order = order or allowed[0]
    return settings_for(
        order,
        declared.media_type,
        declared.header,
        language and _language_tag(language),
        allowed,
        None if fallback is None else resolve_name(fallback),
    )


def _unknown_option(name: str) -> TypeError:
    from difflib import get_close_matches

    if name in _OPTION_HELP:
        advice = "it is for decoding, as with stream_detect.read or Decoder"
    elif similar := get_close_matches(name, _OPTION_HELP, 1, 0.7):
        advice = f"did you mean {similar[0]!r}?"
    else:
        advice = f"the hints are {', '.join(Hints.__annotations__)}, and help() lists the rest"
    return TypeError(f"unexpected keyword argument {name!r}; {advice}")


@lru_cache(maxsize=REMEMBERED_SETTINGS)
def _header_settings(content_type: str) -> Settings:
    """Every HTTP response comes here, and a program meets few different headers."""
    media_type, header = parse_content_type(content_type)
    if media_type == "text/event-stream" or (not header and media_type.endswith("json")):
        header = "utf-8"
    return settings_for(None, media_type or None, header)


def as_view(data: BytesLike) -> memoryview:
    try:
        view = memoryview(data)
    except TypeError:
        advice = ""
        if isinstance(data, str):
            advice = ": text is decoded already, and for a file name use stream_detect.read(path)"
        elif isinstance(data, PathLike) or hasattr(data, "read"):
            advice = ": for a file, use stream_detect.read(file)"
        raise TypeError(
            f"expected bytes, bytearray or memoryview, not {type(data).__name__}{advice}"
        ) from None
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def _can_detect(name: str) -> bool:
    is_scheme = name.startswith(("ascii", "utf-8", "utf-16", "utf-32", "iso2022", "hz"))
    return is_scheme or superset(name) in INDEX


def _check_candidates(candidates: Iterable[str]) -> tuple[str, ...]:
    names = tuple(map(resolve_name, [candidates] if isinstance(candidates, str) else candidates))
    if not names:
        raise ValueError("candidates is empty: name at least one encoding, or pass None")
    for name in names if len(names) > 1 else ():
        if not _can_detect(name):
            raise UnknownEncodingError(f"{name} cannot be detected; name it with encoding=")
    return names


def _language_tag(locale: str) -> str:
    language, *rest = (
        locale.lower().partition(".")[0].partition("@")[0].replace("_", "-").split("-")
    )
    if language == "zh":
        return "zh-Hant" if _TRADITIONAL_CHINESE.intersection(rest) else "zh-Hans"
    return _LANGUAGE_ALIASES.get(language, language)
