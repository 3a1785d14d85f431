"""What the model makes of an opening whose shape leaves it in doubt. All costs are in nats."""

from stream_detect import _tuning
from stream_detect._hints import Settings
from stream_detect._model.characters import ANY_LANGUAGE
from stream_detect._model.format import UNIT
from stream_detect._model.model import Model
from stream_detect._model.pairs import NOISE
from stream_detect._probers import binary, ebcdic, utf1632
from stream_detect._probers.priors import priors_for

_SEPARATORS_TO_SPACE = bytes.maketrans(binary.SEPARATORS, b" " * len(binary.SEPARATORS))
_CONTROLS_TO_SPACE = bytes(32 if binary.non_text(bytes([byte])) else byte for byte in range(256))


def is_plainly_narrow(model: Model, window: bytes) -> bool:
    """A quick test for short words and text without spaces, in a window without controls."""
    if len(window) > _tuning.DISTINCT_IN_TEXT and len(set(window)) > _tuning.DISTINCT_IN_TEXT:
        return False
    cost = model.characters[ANY_LANGUAGE].least_wide_cost(window)
    return cost > _tuning.UNLIKELY_WIDE_BYTE * UNIT * len(window)


def as_narrow(model: Model, window: bytes, settings: Settings) -> float:
    if binary.is_framed(window):
        window = window.translate(_SEPARATORS_TO_SPACE)
    return _costs(model, window.replace(b"\0", b" ").strip(), settings)[0]


def as_ebcdic(model: Model, window: bytes, settings: Settings) -> float:
    is_word = not (settings.header or settings.candidates or ebcdic.SPACE in window)
    sample = window.translate(model.ebcdic_to_ascii)
    return _costs(model, sample, settings, is_ebcdic=True)[0] + _tuning.EBCDIC_WORD * is_word


def as_utf16(model: Model, window: bytes, settings: Settings, form: str) -> float:
    text = utf1632.text_of(window, form)
    if not text:
        return float("inf")
    prior = (
        _tuning.DECLARED_WIDE_PRIOR if settings.header in (form, "utf-16") else _tuning.WIDE_PRIOR
    )
    prior += _tuning.ODD_LENGTH * (len(window) % 2) - _tuning.WIDE_CRLF * ("\r\n" in text)
    return prior + model.characters[ANY_LANGUAGE].cost(" " + text) / UNIT


def as_binary(window: bytes) -> float:
    is_framed = binary.is_framed(window) and len(set(window)) <= _tuning.DISTINCT_IN_ROWS
    controls = 0 if is_framed else len(set(binary.odd_controls(window)))
    prior = _tuning.BINARY_PRIORS[min(controls, len(_tuning.BINARY_PRIORS) - 1)]
    return prior + _tuning.RANDOM_BYTE * (len(window) - window.count(0))


def has_noise(model: Model, window: bytes, settings: Settings) -> bool:
    """Whether the high bytes among a window's controls are likelier noise than letters."""
    controls = set(binary.odd_controls(window)).difference(binary.SEPARATORS)
    prior = _tuning.LEADING_NOISE_PRIORS[min(len(controls), len(_tuning.LEADING_NOISE_PRIORS) - 1)]
    # Good text after the last control must not make up for what comes before it.
    lead = window[: max(map(window.rindex, controls))] if len(controls) > 1 else b""
    for part in (window,) if lead.isascii() else (window, lead):
        text, noise = _costs(model, b" ".join(part.translate(_CONTROLS_TO_SPACE).split()), settings)
        if noise + prior < text:
            return True
    return False


def is_legacy_text(model: Model, settings: Settings, run: bytes) -> bool:
    text, noise = _costs(model, run, settings)
    return text + _tuning.TEXT_AFTER_NOISE < noise


def _costs(
    model: Model, sample: bytes, settings: Settings, is_ebcdic: bool = False
) -> tuple[float, float]:
    """The cost of `sample` under the best hypothesis, and with its high bytes read as noise."""
    sums = model.pairs.sums(b" " + sample)[1]
    best = (priors_for(settings, is_ebcdic).costs + sums[:NOISE]).min()
    return int(best) / UNIT, int(sums[NOISE]) / UNIT
