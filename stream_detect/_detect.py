"""`detect`: the engine, run to the end of the data."""

from collections.abc import Iterable, Iterator
from typing import Unpack

from stream_detect._decoding.engine import Engine, answer_for, finished_engine
from stream_detect._decoding.explanations import candidates, explanations
from stream_detect._hints import BytesLike, Hints, as_view, check_hints, lists_options
from stream_detect._layout.plain import plain_encoding
from stream_detect._probers.language import language_of
from stream_detect._result import Detection, Explanation
from stream_detect._settings import NO_HINTS, Settings

#: Bytes that are copied out of a buffer at once, and that tell the language.
_SLICE = 1 << 16
_PLAIN: dict[str | None, Detection | None] = {
    "ascii": NO_HINTS.plain_answer,
    "utf-8": NO_HINTS.utf8_answer,
}


@lists_options(Hints)
def detect(data: BytesLike, *, with_language: bool = False, **hints: Unpack[Hints]) -> Detection:
    """Name the encoding of all of `data`.

    Legacy text comes with its language; `with_language` looks into that of Unicode text too.
    """
    if type(data) is not bytes:
        result = _detect_chunks(_slices(as_view(data)), check_hints(**hints))
    elif hints:
        settings = check_hints(**hints)
        result = settings.ordered or answer_for(data, settings)
    else:
        result = _PLAIN.get(plain_encoding(data)) or answer_for(data, NO_HINTS)
    if with_language and result.encoding and not result.language:
        text = bytes(as_view(data)[:_SLICE]).decode(result.encoding, "ignore")
        return result._replace(language=language_of(text))
    return result


def detect_chunks(chunks: Iterable[bytes], **hints: Unpack[Hints]) -> Detection:
    """`detect` in one pass and in bounded memory. It stops reading once the answer is final."""
    return _detect_chunks(chunks, check_hints(**hints))


def rank(data: bytes, **hints: Unpack[Hints]) -> list[Detection]:
    """`detect`'s answer, and then the valid rivals that give other text, likeliest first."""
    engine = finished_engine(data, check_hints(**hints))
    return candidates(engine.result, engine.legacy)


def explain(data: bytes, **hints: Unpack[Hints]) -> list[Explanation]:
    """As `Prober.explain`, but after all of the data."""
    engine = finished_engine(data, check_hints(**hints))
    return explanations(engine.result, engine.legacy)


def _detect_chunks(chunks: Iterable[bytes], settings: Settings) -> Detection:
    if ordered := settings.ordered:
        return ordered
    engine = Engine(settings, False)
    engine.run_over(chunks)
    engine.finish()
    return engine.result


def _slices(data: memoryview) -> Iterator[bytes]:
    for start in range(0, len(data), _SLICE):
        yield data[start : start + _SLICE].tobytes()
