"""The rules for overwriting a file, which `convert` and `cat FILE -o FILE` share."""

import codecs
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from stream_detect._cli.conversion.neighbours import reweighed, supporters
from stream_detect._cli.conversion.orders import Order, ordered_encodings
from stream_detect._cli.conversion.outcomes import Outcome, Status
from stream_detect._cli.conversion.safeguards import harm_of
from stream_detect._cli.inputs import WholeFile, is_installer_script
from stream_detect._cli.readings import Reading, Watch
from stream_detect._cli.reports import percent, places_of
from stream_detect._cli.rivals import legacy_lines, rivals_of
from stream_detect._editing.relabelling import false_label
from stream_detect._errors import BinaryDataError
from stream_detect._hints import DecoderOptions, hints_among
from stream_detect._result import SURE, Detection

DEFAULT_MIN_CONFIDENCE = 0.99
_FORCE = "--force converts it"
_VALID_TOO = (
    "but is valid UTF-8 too, which is never recoded; "
    "correct its declaration, or write another file with `cat --encoding`"
)


class Rules(NamedTuple):
    options: DecoderOptions
    min_confidence: float
    force: bool
    #: Whether text that is not ASCII gets a BOM. With None, UTF-8 stays as it is, and of the rest
    #: only an installer's script gets one.
    bom: bool | None

    def flags(self) -> Iterator[str]:
        """All but `bom`, as on a command line."""
        if self.options["mixed"]:
            yield "--mixed"
        if self.force:
            yield "--force"
        if self.min_confidence != DEFAULT_MIN_CONFIDENCE:
            yield from ("--min-confidence", str(self.min_confidence))
        for name, value in hints_among(self.options).items():
            if value:
                yield f"--{name.replace('_', '-')}"
                yield ",".join(value) if isinstance(value, list) else str(value)


class Verdict(NamedTuple):
    outcome: Outcome
    #: The bytes that the file is to have, or None if it must be left alone.
    pieces: Iterable[bytes] | None = None


def add_overwriting_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("overwriting").add_argument
    add(
        "--min-confidence",
        type=_probability,
        default=DEFAULT_MIN_CONFIDENCE,
        metavar="P",
        help="leave a file whose encoding is less sure than this (default: %(default)s)",
    )
    add("--no-backup", action="store_true", help="do not keep the original as FILE.orig")
    add(
        "--force",
        action="store_true",
        help="convert despite the format, a label left behind, or evidence against --encoding",
    )


def _probability(word: str) -> float:
    try:
        value = float(word[:-1]) / 100 if word.endswith("%") else float(word)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise ArgumentTypeError(f"expected a probability, such as 0.95 or 95%, not {word!r}")
    return value


def judge(
    file: WholeFile, rules: Rules, *, is_named: bool, neighbours: Mapping[str, int] | None
) -> Verdict:
    """What may be done with the file. `is_named` means that the user chose it, not its folder.

    A doubt is looked into only once the `neighbours` are known, even if there are none.
    """
    plain = file.plain_encoding()
    # UTF-7 looks like ASCII, and is never detected.
    if plain == "ascii" and ordered_encodings(rules.options) == ["utf-7"]:
        plain = None
    is_final = plain == "ascii" or (plain and rules.bom is None)
    if is_final and not false_label(file.head(), file.path, is_ascii=plain == "ascii"):
        outcome = Outcome(Status.UNCHANGED, (str(plain),), 1.0 if plain == "ascii" else SURE)
        return Verdict(outcome, file.chunks())
    try:
        examination = _Examination(file, rules, is_named)
        verdict = examination.verdict()
        if verdict.outcome.status is Status.UNSURE and neighbours is not None:
            return examination.second_verdict(verdict.outcome, neighbours)
        return verdict
    except BinaryDataError:
        return Verdict(Outcome(Status.BINARY), file.chunks())


class _Examination:
    """The tests that one file must pass, when it is not plainly UTF-8 already."""

    def __init__(self, file: WholeFile, rules: Rules, is_named: bool) -> None:
        self._file, self._rules, self._is_named = file, rules, is_named
        self._is_valid_utf8 = file.is_valid_utf8()
        self._order: Order | None = None
        #: What --force would override.
        self.harm: str | None = None
        # What the bytes say by themselves comes first, since an order would read anything.
        if ordered_encodings(rules.options):
            self._order = Order(rules.options, rules.min_confidence)
            self._read(self._order.options_without_it, self._order.watch)
        else:
            self._read(rules.options)

    def verdict(self) -> Verdict:
        if self._order and self._may_take(self._order):
            if not self._rules.force and (evidence := self._evidence_against(self._order)):
                self.harm = evidence
                return self._leave(Status.REFUSED, f"{evidence}; {_FORCE} as you said")
            self._read(self._order.options)
        # Text in UTF-16 or ISO-2022 is often valid UTF-8, but that in a legacy encoding is not.
        if self.reading.is_legacy and self._is_valid_utf8:
            encoding = self.reading.encodings[0]
            return self._leave(Status.REFUSED, f"it seems to be {encoding}, {_VALID_TOO}")
        if not self._changes():
            return Verdict(self._outcome(Status.UNCHANGED), self._file.chunks())
        if doubt := self._doubt():
            return self._leave(Status.UNSURE, doubt)
        harm = harm_of(self.reading, with_bom=self._gets_bom())
        self.harm = None if self._rules.force else harm
        if 0 in self.reading.head and not self._is_named:
            return self._leave(Status.REFUSED, "it has NULs; name the file itself, with --force")
        if self.harm:
            return self._leave(Status.REFUSED, f"{self.harm}; {_FORCE}")
        bom = [codecs.BOM_UTF8] if self._gets_bom() else []
        outcome = self._outcome(Status.CONVERTED)._replace(harm=harm)
        return Verdict(outcome, chain(bom, self.reading.pieces()))

    def second_verdict(self, outcome: Outcome, neighbours: Mapping[str, int]) -> Verdict:
        """For a file in doubt: ask its neighbours, and else find how the user can settle it."""
        if self.reading.replacements:
            return Verdict(outcome)
        readings, lines = self._readings()
        if neighbours and readings and len(outcome.encodings) == 1:
            total = sum(neighbours.values())
            readings = reweighed(readings, supporters(readings, lines, neighbours), total)
            encoding, confidence = str(readings[0].encoding), readings[0].confidence
            outcome = outcome._replace(encodings=(encoding,), confidence=confidence)
            if confidence >= self._rules.min_confidence:
                self._order = None
                self._read(self._rules.options | {"encoding": encoding})
                settled, pieces = self.verdict()
                reason = settled.reason or "settled by its neighbours"
                return Verdict(outcome._replace(status=settled.status, reason=reason), pieces)
            outcome = outcome._replace(reason=f"only {percent(confidence)} sure of {encoding}")
        if not self._is_sure():
            outcome = outcome._replace(rivals=rivals_of(readings, lines))
        for rules in self._ways_to_settle(readings):
            # Advice is given only if it has been seen to work.
            rehearsal = _Examination(self._file, rules, is_named=True)
            status, harm = rehearsal.verdict().outcome.status, rehearsal.harm
            if harm:
                rules = rules._replace(force=True)
                status = _Examination(self._file, rules, is_named=True).verdict().outcome.status
            if status is Status.CONVERTED:
                return Verdict(outcome._replace(settling_flags=tuple(rules.flags()), harm=harm))
        return Verdict(outcome)

    def _ways_to_settle(self, readings: list[Detection]) -> Iterator[Rules]:
        options = self._rules.options
        if len(self.reading.encodings) > 1:
            options = options | {"mixed": True}
            if self._is_sure():
                yield self._rules._replace(options=options)
        encoding = (readings[0] if readings else self.reading.weakest).encoding
        yield self._rules._replace(options=options | {"encoding": encoding, "candidates": None})

    def _readings(self) -> tuple[list[Detection], bytes]:
        transcoder = self.reading.transcoder
        return transcoder.legacy_readings(), legacy_lines(self._file.chunks(), transcoder)

    def _read(self, options: DecoderOptions, watch: Watch | None = None) -> None:
        self.reading = Reading(self._file, options, watch)
        if self.reading.is_binary and not (self._rules.force and self._is_named):
            raise BinaryDataError

    def _may_take(self, order: Order) -> bool:
        """UTF-8 is never recoded, so that a second run finds nothing to do."""
        if not self._is_valid_utf8:
            return True
        if self.reading.encodings == ["ascii"]:
            return order.encodings == ["utf-7"]
        return not self.reading.is_utf8

    def _evidence_against(self, order: Order) -> str | None:
        # Whoever names a file that is in doubt has looked at it, and settles the doubt.
        if order.contradiction or self._is_named or self._is_sure():
            return order.contradiction
        readings, lines = self._readings()
        return order.implausibility(readings or [self.reading.weakest], lines or self._file.head())

    def _gets_bom(self) -> bool:
        reading, bom = self.reading, self._rules.bom
        if bom is None and reading.is_utf8:
            return reading.has_bom
        if bom is None:
            return is_installer_script(self._file.path)
        return bom and reading.encodings != ["ascii"]

    def _changes(self) -> bool:
        reading, file = self.reading, self._file
        if not (reading.is_utf8 and self._is_valid_utf8) or self._gets_bom() != reading.has_bom:
            return True
        return bool(false_label(file.head(), file.path, is_ascii=reading.encodings == ["ascii"]))

    def _is_sure(self) -> bool:
        return self.reading.weakest.confidence >= self._rules.min_confidence

    def _doubt(self) -> str | None:
        reading, options = self.reading, self._rules.options
        encodings = reading.encodings
        if reading.replacements:
            return f"bytes that are not {encodings[0]} {places_of(reading.replacements)}"
        if len(encodings) > 1 and not options.get("mixed"):
            return f"it has parts in {' and '.join(encodings)}"
        if (self._order and self._order.settles_doubt) or self._is_sure():
            return None
        encoding, confidence, *_ = reading.weakest
        part = " for one part" if len(encodings) > 1 else ""
        return f"only {percent(confidence)} sure of {encoding}{part}"

    def _outcome(self, status: Status, reason: str | None = None) -> Outcome:
        reading = self.reading
        return Outcome(status, tuple(reading.encodings), reading.weakest.confidence, reason)

    def _leave(self, status: Status, reason: str) -> Verdict:
        return Verdict(self._outcome(status, reason))
