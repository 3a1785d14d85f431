"""The priors of one stream: the model's own, adjusted by the hints and declarations."""

from array import array
from functools import lru_cache

from stream_detect._encodings.labels import superset
from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._encodings.records import BROWSER_CODECS, EBCDIC, ENCODINGS, INDEX, keeps_ascii
from stream_detect._model import UTF8, Model, load, parameters
from stream_detect._model.format import UNIT
from stream_detect._result import Detection
from stream_detect._settings import Settings

#: The prior of a hypothesis that can never be chosen.
RULED_OUT = 20_000

#: Nats in favour of the language that the caller names.
_LANGUAGE_HINT = 8
#: Nats by which these start ahead of the commonest encoding: the caller's fallback; a second
#: declared encoding, or declared UTF-8; and a declared EBCDIC page, which nobody names by accident.
_FALLBACK, _SECOND_DECLARED, _DECLARED_EBCDIC = 6, 4, 10
#: The same for a declared cp1252, which is what servers say by default, and so says less.
_DECLARED_BY_DEFAULT = 6
#: Nats against text in an encoding that we lack. No development case is that, so it is not fitted.
_NOISE = 13


class Costs:
    """A cost for each hypothesis. Compiled, a bare view of them could not be pickled."""

    def __init__(self, values: "array[int]") -> None:
        self._array = self.values = values

    def __reduce__(self) -> tuple[object, ...]:
        return Costs, (self._array,)

    def copy(self) -> "Costs":
        return Costs(self._array[:])

    def cheapest(self, hypotheses: range) -> int:
        return min(hypotheses, key=self._array.__getitem__)


class Priors:
    def __init__(
        self, costs: Costs, names: dict[int, str], declared: tuple[int, ...], fallback: int
    ) -> None:
        #: The best legacy hypothesis costs 0.
        self.costs = costs
        #: The encodings that may be chosen, each with the name to give it, in order of preference.
        self.names, self.order = names, bytes(list(names))
        #: Those that a header or the document declares.
        self.declared, self.fallback = declared, fallback
        #: The caller's names for encodings that lack some characters of the model's.
        self.narrower_names = [name for one, name in names.items() if name != load().names[one]]
        self._readers: dict[int, Reader] = {}

    def reader(self, encoding: int) -> Reader:
        """A declared encoding is read as browsers read it, unless that reading has its own name."""
        if encoding not in self._readers:
            name = self.names[encoding]
            browser = encoding in self.declared and name not in BROWSER_CODECS.values()
            self._readers[encoding] = reader_for(name, browser=browser)
        return self._readers[encoding]

    def reader_of(self, answer: Detection) -> Reader:
        return self.reader(next(one for one, name in self.names.items() if name == answer.encoding))


@lru_cache(maxsize=128)
def priors_for(settings: Settings, is_ebcdic: bool) -> Priors:
    model = load()
    leads: dict[int, float] = {}
    names: dict[int, str] = {}
    for name, _ in settings.claims:
        encoding = model.numbers.get(superset(name), UTF8)
        if encoding != UTF8 and encoding not in names:
            leads[encoding] = _SECOND_DECLARED if names else _declared_lead(name)
            names[encoding] = name
    for wider, name in BROWSER_CODECS.items():
        if (encoding := model.numbers[name]) in names:
            # To browsers, the label covers Windows' additions; in Python they need their own name.
            names[model.numbers[wider]] = wider
            leads[model.numbers[wider]] = leads[encoding] - 1
    declared = tuple(names)
    for encoding in declared:
        leads.setdefault(_commonest_kin(model, encoding), parameters.DECLARED_LANGUAGE)

    fallback = model.numbers.get(superset(settings.fallback or ""), UTF8)
    if settings.fallback and fallback != UTF8 and settings.allows(settings.fallback):
        leads[fallback] = max(leads.get(fallback, 0), _FALLBACK)
        names.setdefault(fallback, settings.fallback)
    else:
        fallback = model.numbers["cp1252"]

    # The caller's own name for an encoding stands, unless a wider one is allowed too.
    callers = {superset(name): name for name in settings.candidates or ()}
    callers |= {name: name for name in settings.candidates or ()}
    for name, *_ in ENCODINGS[1:]:
        if settings.candidates is None or name in callers:
            names.setdefault(model.numbers[name], callers.get(name, name))
    names = {e: name for e, name in names.items() if (model.names[e] in EBCDIC) == is_ebcdic}
    costs = _costs(model, settings, leads, names, bool(declared))
    return Priors(Costs(costs), names, tuple(filter(names.__contains__, declared)), fallback)


def _commonest_kin(model: Model, encoding: int) -> int:
    """Of the encodings that were made for the same language, as cp1253 and ISO-8859-7 were."""
    language = ENCODINGS[INDEX[model.names[encoding]]].languages.split()[0]
    return next(model.numbers[e.name] for e in ENCODINGS if language in e.languages.split()[:1])


def _declared_lead(name: str) -> float:
    if not keeps_ascii(name):
        return _DECLARED_EBCDIC
    return _DECLARED_BY_DEFAULT if name == "cp1252" else parameters.DECLARED


def _costs(
    model: Model,
    settings: Settings,
    leads: dict[int, float],
    allowed: dict[int, str],
    is_declared: bool,
) -> "array[int]":
    traffic = model.arrays["priors"].tolist()
    commonest = min(traffic[1:])
    costs = [RULED_OUT] * model.noise
    for encoding in allowed:
        hypotheses = model.hypotheses(encoding)
        shift = 0.0
        if encoding in leads:
            best = min(traffic[hypotheses.start : hypotheses.stop])
            shift = commonest - best - leads[encoding] * UNIT
        elif is_declared:
            # Behind a false declaration there is nearly always a common encoding.
            shift = -min(ENCODINGS[INDEX[model.names[encoding]]].prior, 0) * UNIT
        for hypothesis in hypotheses:
            is_hinted = model.languages[hypothesis] == settings.language
            costs[hypothesis] = (
                traffic[hypothesis] + round(shift) - is_hinted * _LANGUAGE_HINT * UNIT
            )
    least = min(costs) if allowed else 0
    costs = [cost if cost == RULED_OUT else cost - least for cost in costs]
    if settings.allows("utf-8") and keeps_ascii(next(iter(allowed.values()), "")):
        costs[UTF8] = traffic[UTF8] - least - settings.expects_utf8 * _SECOND_DECLARED * UNIT
    return array("h", [*costs, round(_NOISE * UNIT) - least])
