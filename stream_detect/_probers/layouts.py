"""Asks the model about an opening whose shape leaves its layout in doubt."""

from math import exp

from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._model.characters import ANY_LANGUAGE
from stream_detect._model.format import UNIT
from stream_detect._model.pairs import NOISE
from stream_detect._probers.binary import odd_controls
from stream_detect._probers.priors import priors_for
from stream_detect._probers.shapes import EBCDIC_SPACE, OPENING_SIZE, Layout, wide_text
from stream_detect._result import BINARY, SURE, Detection, Evidence

#: All in nats. UTF-16 without a BOM is rare, unless a header claims it.
_WIDE_PRIOR = 4
_CLAIMED_WIDE_PRIOR = -20
#: EBCDIC comes in records, hardly ever as a word or two.
_EBCDIC_WORD = 10
_ODD_LENGTH = 10
_RANDOM_BYTE = 5.5
_UNLIKELY_WIDE_BYTE = 4.6
#: By the number of different controls that text does not have.
_BINARY_PRIOR = (120, 50, 30, 0)
#: Of 64 random bytes, some 56 differ.
_DISTINCT_IN_TEXT = 49


def _is_plainly_narrow(head: bytes) -> bool:
    """A quick way out for short words and text without spaces: most of what comes here."""
    if odd_controls(head) or 0 in head:
        return False
    if len(head) == OPENING_SIZE and len(set(head)) > _DISTINCT_IN_TEXT:
        return False
    cost = load().characters[ANY_LANGUAGE].least_wide_cost(head)
    return cost > _UNLIKELY_WIDE_BYTE * UNIT * len(head)


def likeliest_layout(head: bytes, settings: Settings, may_be_ebcdic: bool) -> Detection | Layout:
    model = load()
    if not (may_be_ebcdic or settings.header or settings.candidates) and _is_plainly_narrow(head):
        return Layout.ASCII
    costs: dict[str | Layout | None, float] = {}
    narrow = b" " + b" ".join(head.split(b"\0")).strip()
    for layout in (Layout.ASCII, Layout.EBCDIC)[: 1 + may_be_ebcdic]:
        ebcdic = layout is Layout.EBCDIC
        sample = b" " + head.translate(model.ebcdic_to_ascii) if ebcdic else narrow
        sums = model.pairs.costs(sample)[1]
        costs[layout] = int((priors_for(settings, ebcdic).costs + sums[:NOISE]).min()) / UNIT
    if may_be_ebcdic and not (settings.header or settings.candidates or EBCDIC_SPACE in head):
        costs[Layout.EBCDIC] += _EBCDIC_WORD
    if not settings.allows_ascii_layout():
        del costs[Layout.ASCII]
    controls = min(len(set(odd_controls(head))), len(_BINARY_PRIOR) - 1)
    costs[None] = _BINARY_PRIOR[controls] + _RANDOM_BYTE * (len(head) - head.count(0))
    for name in ("utf-16-le", "utf-16-be") if settings.allows("utf-16") else ():
        if text := wide_text(head, name):
            is_claimed = settings.header in (name, "utf-16")
            prior = _CLAIMED_WIDE_PRIOR if is_claimed else _WIDE_PRIOR
            cost = model.characters[ANY_LANGUAGE].cost(" " + text) / UNIT
            costs[name] = prior + cost + _ODD_LENGTH * (len(head) % 2)
    best = min(costs, key=costs.__getitem__)
    if not isinstance(best, str):
        return best or BINARY
    confidence = 1 / sum(exp(costs[best] - cost) for cost in costs.values())
    return settings.answer(best, min(confidence, SURE), Evidence.STATISTICS)
