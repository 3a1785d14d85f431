"""The priors of one stream: the model's own, adjusted by the hints and declarations."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stream_detect import _tuning
from stream_detect._encodings.labels import superset
from stream_detect._encodings.records import BROWSER_CODECS, ENCODINGS, INDEX, Kind, keeps_ascii
from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._model.format import UNIT, Array

RULED_OUT = 1 << 40


class Priors(NamedTuple):
    costs: Array
    #: The records that are claimed, in order of precedence.
    claimed: tuple[int, ...]
    #: The records that may be named, in order of preference, with the name to use for each.
    names: dict[int, str]
    fallback: int


def _lag(record: int) -> float:
    """Nats by which an encoding starts behind the commonest legacy one."""
    model = load()
    return int(model.priors[slice(*model.span_of[record])].min() - model.priors[1:].min()) / UNIT


@lru_cache(maxsize=128)
def priors_for(settings: Settings, ebcdic: bool) -> Priors:
    model = load()
    bonuses = np.zeros(len(ENCODINGS))
    names: dict[int, str] = {}
    for name, _ in settings.claims():
        if (record := INDEX.get(superset(name))) is not None and record not in names:
            first = _tuning.DECLARED if keeps_ascii(name) else _tuning.DECLARED_EBCDIC
            lead = _tuning.SECOND_DECLARED if names else first
            bonuses[record] = _tuning.WEAKLY_DECLARED.get(name, lead + _lag(record))
            names[record] = name
    for wider, name in BROWSER_CODECS.items():
        if INDEX[name] in names:
            # To browsers, the label covers Windows' additions; in Python they need their own name.
            names[INDEX[wider]], bonuses[INDEX[wider]] = wider, bonuses[INDEX[name]]
    claimed = tuple(names)
    if claimed:
        # Behind a false claim there is nearly always a common encoding.
        bonuses += np.where(bonuses, 0, [min(encoding.prior, 0) for encoding in ENCODINGS])

    fallback = INDEX.get(superset(settings.fallback or ""))
    if fallback is not None and settings.fallback and settings.allows(settings.fallback):
        bonuses[fallback] = max(bonuses[fallback], _tuning.FALLBACK_LEAD + _lag(fallback))
        names.setdefault(fallback, settings.fallback)

    # The caller's own name for a record stands, unless a wider one is allowed too.
    callers = {superset(name): name for name in settings.candidates or ()}
    callers |= {name: name for name in settings.candidates or ()}
    for record, encoding in enumerate(ENCODINGS):
        if settings.candidates is None or encoding.name in callers:
            names.setdefault(record, callers.get(encoding.name, encoding.name))
    if settings.allows("utf-8"):
        names.setdefault(INDEX["utf-8"], "utf-8")
    names = {
        record: name
        for record, name in names.items()
        if (ENCODINGS[record].kind is Kind.EBCDIC) == ebcdic
    }
    if not names and not ebcdic:
        # No candidate has high bytes beside ASCII, so they are damage.
        names = {INDEX["utf-8"]: next(filter(keeps_ascii, callers), "ascii")}

    hinted = np.array([language == settings.language for language in model.languages])
    nats = bonuses[model.record_array] + _tuning.LANGUAGE_HINT * hinted
    priors = model.priors - np.rint(nats * UNIT).astype(np.int64)
    priors[[record not in names for record in model.records]] = RULED_OUT
    return Priors(priors, claimed, names, INDEX["cp1252"] if fallback is None else fallback)
