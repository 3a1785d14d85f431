"""Character distribution: scores the multi-byte encodings by the characters that they decode to."""

import re

from stream_detect import _tuning
from stream_detect._encodings.doubting import BIG5_EXTENSIONS
from stream_detect._encodings.readers import reader_for
from stream_detect._encodings.records import BROWSER_CODECS, ENCODINGS, INDEX
from stream_detect._model.format import UNIT, Array
from stream_detect._model.model import Model
from stream_detect._probers.fit import Fit
from stream_detect._probers.state_machine import START, MachineState, advance

_BEAM = _tuning.BEAM * UNIT
_CUT_OFF = _tuning.CUT_OFF * UNIT
_MALFORMED = _tuning.MALFORMED * UNIT
_BYTES_PER_MALFORMED = 8
_CP950 = INDEX["cp950"]
_BIG5_EXTENSIONS = re.compile(BIG5_EXTENSIONS)
#: These only add characters to another encoding.
_NARROWER = {
    INDEX[wider]: INDEX[name]
    for wider, name in {**BROWSER_CODECS, "euc_jis_2004": "euc_jp"}.items()
}


def rescore(
    model: Model,
    words: bytes,
    before: Array,
    totals: Array,
    noise: int,
    previous: dict[int, MachineState],
    declared: tuple[int, ...],
    open_ended: bool,
    final: bool,
) -> tuple[dict[int, MachineState], dict[int, str]]:
    """Replace each estimate in `totals` that could win with the cost of the decoded characters.

    `before` has the totals without `words`, and `open_ended` says that the last may go on.
    Returns the state machines by record, as they are after `words`, and the texts by hypothesis.
    """
    count = model.multi_byte
    best = totals.item(count + totals[count:].argmin())
    estimates = totals[:count].tolist()
    # The leader so far and the declared encodings are decoded however poor their estimates.
    leader = int(before.argmin()) if previous else 0
    always = (*declared, model.records[leader]) if 0 < leader < count else declared
    if not previous and not always and min(estimates) > best + _BEAM:
        return previous, {}
    machines = {
        record: MachineState(b"", state.malformed)
        for record, state in previous.items()
        if state.malformed
    }
    data = words[:-1] if open_ended else words
    decoded: dict[int, str | None] = {}
    costs: dict[tuple[str, str], int] = {}
    texts = {}
    # If one estimate proves too high, the others may be too high by as much.
    excess = 0
    for hypothesis in sorted(range(count), key=estimates.__getitem__):
        estimate, record = estimates[hypothesis] - excess, model.records[hypothesis]
        if estimate > best + _BEAM and record not in always:
            if always:
                continue
            break
        narrower = _NARROWER.get(record)
        if narrower in decoded and not machines[narrower].malformed:
            # The wider form has nothing to add, so it is no rival.
            machines[record], decoded[record] = machines[narrower], decoded[narrower]
        elif record not in decoded:
            give_up = estimate + _MALFORMED > min(best, noise) + _BEAM and record not in always
            machines[record], decoded[record] = advance(
                previous.get(record, START), record, data, record in declared, final, give_up
            )
        if (text := decoded[record]) is None:
            totals[hypothesis] += _MALFORMED * (1 + len(data) // _BYTES_PER_MALFORMED)
            continue
        text = texts[hypothesis] = f" {text} " if open_ended else f" {text}"
        key = model.languages[hypothesis], text
        if key not in costs:
            costs[key] = model.characters[key[0]].cost(text)
        total = before.item(hypothesis) + costs[key]
        if final and machines[record].partial:
            total += _CUT_OFF
        if record == _CP950 and _BIG5_EXTENSIONS.search(text):
            total += _tuning.NOT_ETEN * UNIT
        totals[hypothesis] = total
        best, excess = min(best, total), max(excess, estimates[hypothesis] - total)
    return machines, texts


def fit(model: Model, sample: bytes, hypothesis: int) -> Fit:
    """Gecko's distribution ratio: frequent characters to the rest, against that of real text."""
    characters = model.characters[model.languages[hypothesis]]
    text = reader_for(ENCODINGS[model.records[hypothesis]].name).decode(sample, False)[0]
    total = len(text) - len(text.encode("ascii", "ignore"))
    frequent = sum(map(characters.frequent.__contains__, text))
    ratio = frequent / (max(total - frequent, 1) * characters.typical_ratio)
    return Fit(ratio >= _tuning.GOOD_DISTRIBUTION_RATIO, ratio, frequent, total, None)
