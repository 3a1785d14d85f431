"""What the model makes of an opening whose shape leaves it in doubt. All costs are in nats."""

from stream_detect._hints import Settings
from stream_detect._model.characters import ANY_LANGUAGE
from stream_detect._model.format import UNIT
from stream_detect._model.model import Model
from stream_detect._model.pairs import NOISE
from stream_detect._probers import binary, ebcdic, utf1632
from stream_detect._probers.priors import priors_for

#: UTF-16 without a BOM is rare, unless a header declares it.
_WIDE_PRIOR = 4
_DECLARED_WIDE_PRIOR = -20
#: In favour of UTF-16 that has CRLF in it, which 8-bit text would spell with two NULs.
_WIDE_CRLF = 55
#: Against UTF-16 of an odd number of bytes.
_ODD_LENGTH = 10
#: Against EBCDIC without a space: it comes in records, hardly ever as a word or two.
_EBCDIC_WORD = 10
_RANDOM_BYTE = 5.5
#: A window that costs more than this for each byte as UTF-16 is something else.
_UNLIKELY_WIDE_BYTE = 4.6
#: By the number of different odd controls: for binary data, and for noise before text.
_BINARY_PRIOR = (120, 50, 30, 0)
_NOISE_PRIOR = (8, 2, -4, -12)
#: By this much, legacy text after noise must beat more noise.
_TEXT_AFTER_NOISE = 8
#: Different bytes in a window. Of 64 random bytes, some 56 differ.
_DISTINCT_IN_TEXT = 49
#: With more, a separator is as likely to be there by chance, and counts as any other control.
_DISTINCT_IN_ROWS = 42

_SEPARATORS_TO_SPACE = bytes.maketrans(binary.SEPARATORS, b" " * len(binary.SEPARATORS))
_CONTROLS_TO_SPACE = bytes(32 if binary.non_text(bytes([byte])) else byte for byte in range(256))


def is_plainly_narrow(model: Model, window: bytes) -> bool:
    """A quick test for short words and text without spaces, in a window without controls."""
    if len(window) > _DISTINCT_IN_TEXT and len(set(window)) > _DISTINCT_IN_TEXT:
        return False
    cost = model.characters[ANY_LANGUAGE].least_wide_cost(window)
    return cost > _UNLIKELY_WIDE_BYTE * UNIT * len(window)


def as_narrow(model: Model, window: bytes, settings: Settings) -> float:
    if binary.is_framed(window):
        window = window.translate(_SEPARATORS_TO_SPACE)
    return _costs(model, window.replace(b"\0", b" ").strip(), settings)[0]


def as_ebcdic(model: Model, window: bytes, settings: Settings) -> float:
    is_word = not (settings.header or settings.candidates or ebcdic.SPACE in window)
    sample = window.translate(model.ebcdic_to_ascii)
    return _costs(model, sample, settings, is_ebcdic=True)[0] + _EBCDIC_WORD * is_word


def as_utf16(model: Model, window: bytes, settings: Settings, form: str) -> float:
    text = utf1632.text_of(window, form)
    if not text:
        return float("inf")
    prior = _DECLARED_WIDE_PRIOR if settings.header in (form, "utf-16") else _WIDE_PRIOR
    prior += _ODD_LENGTH * (len(window) % 2) - _WIDE_CRLF * ("\r\n" in text)
    return prior + model.characters[ANY_LANGUAGE].cost(" " + text) / UNIT


def as_binary(window: bytes) -> float:
    is_framed = binary.is_framed(window) and len(set(window)) <= _DISTINCT_IN_ROWS
    controls = 0 if is_framed else len(set(binary.odd_controls(window)))
    prior = _BINARY_PRIOR[min(controls, len(_BINARY_PRIOR) - 1)]
    return prior + _RANDOM_BYTE * (len(window) - window.count(0))


def has_noise(model: Model, window: bytes, settings: Settings) -> bool:
    """Whether the high bytes among a window's controls are likelier noise than letters."""
    controls = set(binary.odd_controls(window)).difference(binary.SEPARATORS)
    prior = _NOISE_PRIOR[min(len(controls), len(_NOISE_PRIOR) - 1)]
    # Good text after the last control must not make up for what comes before it.
    lead = window[: max(map(window.rindex, controls))] if len(controls) > 1 else b""
    for part in (window,) if lead.isascii() else (window, lead):
        text, noise = _costs(model, b" ".join(part.translate(_CONTROLS_TO_SPACE).split()), settings)
        if noise + prior < text:
            return True
    return False


def is_legacy_text(model: Model, settings: Settings, run: bytes) -> bool:
    text, noise = _costs(model, run, settings)
    return text + _TEXT_AFTER_NOISE < noise


def _costs(
    model: Model, sample: bytes, settings: Settings, is_ebcdic: bool = False
) -> tuple[float, float]:
    """The cost of `sample` under the best hypothesis, and with its high bytes read as noise."""
    sums = model.pairs.costs(b" " + sample)[1]
    best = (priors_for(settings, is_ebcdic).costs + sums[:NOISE]).min()
    return int(best) / UNIT, int(sums[NOISE]) / UNIT
