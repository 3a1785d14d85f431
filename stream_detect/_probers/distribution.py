"""Character distribution: scores the multi-byte encodings by the characters that they decode to."""

from stream_detect import _tuning
from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import ENCODINGS
from stream_detect._model.format import UNIT, Array
from stream_detect._model.model import Model
from stream_detect._probers.fit import Fit
from stream_detect._probers.state_machine import START, MachineState, advance

_BEAM = _tuning.BEAM * UNIT
_CUT_OFF = _tuning.CUT_OFF * UNIT
_MALFORMED = _tuning.MALFORMED * UNIT
_BYTES_PER_MALFORMED = 8


def rescore(
    model: Model,
    sample: bytes,
    before: Array,
    totals: Array,
    noise: int,
    previous: dict[int, MachineState],
    declared: tuple[int, ...],
    open_ended: bool,
    final: bool,
) -> dict[int, MachineState]:
    """Replace each estimate in `totals` that could win with the cost of the decoded characters.

    `before` has the totals without `sample`, and `open_ended` says that its last word may go on.
    Returns the state machines by record, as they are after `sample`.
    """
    count = model.multi_byte
    best = totals.item(count + totals[count:].argmin())
    estimates = totals[:count].tolist()
    # The leader so far and the declared encodings are decoded however poor their estimates.
    leader = int(before.argmin())
    always = (*declared, model.records[leader]) if 0 < leader < count else declared
    if not previous and not always and min(estimates) > best + _BEAM:
        return previous
    machines = {
        record: MachineState(b"", state.malformed)
        for record, state in previous.items()
        if state.malformed
    }
    data = sample[1:-1] if open_ended else sample[1:]
    costs: dict[tuple[str, str], int] = {}
    # If one estimate proves too high, the others may be too high by as much.
    excess = 0
    for hypothesis in sorted(range(count), key=estimates.__getitem__):
        estimate, record = estimates[hypothesis] - excess, model.records[hypothesis]
        if estimate > best + _BEAM and record not in always:
            continue
        give_up = estimate + _MALFORMED > min(best, noise) + _BEAM and record not in always
        state = previous.get(record, START)
        machines[record], text = advance(state, record, data, record in declared, final, give_up)
        if text is None:
            size = len(state.partial) + len(data)
            totals[hypothesis] += _MALFORMED * (1 + size // _BYTES_PER_MALFORMED)
            continue
        key = model.languages[hypothesis], text
        if key not in costs:
            costs[key] = model.characters[key[0]].cost(f" {text} " if open_ended else f" {text}")
        total = before.item(hypothesis) + costs[key]
        if final and machines[record].partial:
            total += _CUT_OFF
        totals[hypothesis] = total
        best, excess = min(best, total), max(excess, estimates[hypothesis] - total)
    return machines


def fit(model: Model, sample: bytes, hypothesis: int) -> Fit:
    """Gecko's distribution ratio: frequent characters to the rest, against that of real text."""
    characters = model.characters[model.languages[hypothesis]]
    text = reader_for(ENCODINGS[model.records[hypothesis]].name).decode(sample, False)[0]
    total = len(text) - len(text.encode("ascii", "ignore"))
    frequent = sum(map(characters.frequent.__contains__, text))
    ratio = frequent / (max(total - frequent, 1) * characters.typical_ratio)
    return Fit(ratio >= _tuning.GOOD_DISTRIBUTION_RATIO, ratio, frequent, total, None)
