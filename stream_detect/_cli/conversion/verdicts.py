"""The rules for overwriting a file, which `convert` and `cat FILE -o FILE` share."""

import codecs
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from stream_detect._cli.conversion.neighbours import reweighed, supporters
from stream_detect._cli.conversion.orders import Order, as_ordered, ordered_encodings
from stream_detect._cli.conversion.safeguards import grave_harm_of, harm_of
from stream_detect._cli.inputs import WholeFile, is_installer_script
from stream_detect._cli.readings import Reading, Watch
from stream_detect._cli.reports import percent, places_of
from stream_detect._cli.rivals import (
    Rival,
    as_flags,
    command_line,
    lines_beyond_ascii,
    listed,
    rivals_of,
)
from stream_detect._editing.relabelling import false_label
from stream_detect._errors import BinaryDataError
from stream_detect._hints import DecoderOptions
from stream_detect._result import SURE, Detection

_DEFAULT_MIN_CONFIDENCE = 0.99
#: The user's options that a command for one file needs too: to read it, and to convert it.
_READING = "decompress", "mixed", "content_type", "language", "fallback"
_CONVERTING = "bom", "no_bom", "no_backup", *_READING, "force", "encoding", "candidates"
_FORCE = "--force converts it"
_VALID_TOO = (
    "but is valid UTF-8 too, which is never recoded; "
    "correct its declaration, or write another file with `cat --encoding`"
)


class Status(StrEnum):
    CONVERTED = "converted"
    UNCHANGED = "unchanged"
    BINARY = "binary"
    IGNORED = "ignored"
    SKIPPED = "skipped"
    #: Its text could not be read with enough confidence.
    UNSURE = "unsure"
    #: Its text could be read, but converting it might do harm.
    REFUSED = "refused"
    FAILED = "failed"


class Outcome(NamedTuple):
    status: Status
    #: The most used first.
    encodings: tuple[str, ...] = ()
    confidence: float | None = None
    reason: str | None = None
    #: The likeliest first.
    rivals: tuple[Rival, ...] = ()
    #: With these options in place of the user's, it has been seen to convert.
    settling: Mapping[str, object] | None = None
    #: What --force overrides, be it among those options or in a conversion that is done.
    harm: str | None = None

    def advice(self, start: list[str], arguments: Namespace, end: list[str]) -> Iterator[str]:
        """Lines that show the rivals, and the command with which the user settles the doubt."""
        yield from listed(self.rivals)
        options = {**vars(arguments), **(self.settling or {})}
        if self.settling:
            flags = [*as_flags({name: options.get(name) for name in _CONVERTING})]
            if arguments.min_confidence != _DEFAULT_MIN_CONFIDENCE:
                flags += "--min-confidence", str(arguments.min_confidence)
            if self.harm:
                yield f"    it would then be refused: {self.harm}"
            purpose = "to convert it all the same" if self.harm else "to settle it"
            yield f"    {purpose}: {command_line([*start, *flags, *end])}"
        elif self.status is Status.UNSURE:
            flags = [*as_flags({name: options.get(name) for name in _READING})]
            yield f"    to see its best reading: {command_line(['cat', *flags, end[0]])}"


class Rules(NamedTuple):
    options: DecoderOptions
    min_confidence: float
    force: bool
    #: Whether text that is not ASCII gets a BOM. With None, UTF-8 stays as it is, and of the rest
    #: only an installer's script gets one.
    bom: bool | None


def add_overwriting_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("overwriting").add_argument
    add(
        "--min-confidence",
        type=_probability,
        default=_DEFAULT_MIN_CONFIDENCE,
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
) -> tuple[Outcome, Iterable[bytes] | None]:
    """What may be done with the file, and the bytes that it is to have unless it must be left.

    `is_named` means that the user chose it, not its folder. A doubt is looked into only once the
    `neighbours` are known, even if there are none.
    """
    plain = file.plain_encoding()
    # UTF-7 looks like ASCII, and is never detected.
    if plain == "ascii" and ordered_encodings(rules.options) == ["utf-7"]:
        plain = None
    is_final = plain == "ascii" or (plain and rules.bom is None)
    if is_final and not false_label(file.head(), file.path, is_ascii=plain == "ascii"):
        outcome = Outcome(Status.UNCHANGED, (str(plain),), 1.0 if plain == "ascii" else SURE)
        return outcome, file.chunks()
    try:
        examination = _Examination(file, rules, is_named)
        outcome = examination.verdict()
        if outcome.status is Status.UNSURE and neighbours is not None:
            outcome = examination.second_verdict(outcome, neighbours)
    except BinaryDataError:
        return Outcome(Status.BINARY), file.chunks()
    if outcome.status is Status.CONVERTED:
        bom = [codecs.BOM_UTF8] if examination.gets_bom() else []
        return outcome, chain(bom, examination.reading.pieces())
    return outcome, file.chunks() if outcome.status is Status.UNCHANGED else None


class _Examination:
    """The tests that one file must pass, when it is not plainly UTF-8 already."""

    def __init__(self, file: WholeFile, rules: Rules, is_named: bool) -> None:
        self._file, self._rules, self._is_named = file, rules, is_named
        self._is_valid_utf8 = file.is_valid_utf8()
        self._order: Order | None = None
        # What the bytes say by themselves comes first, since an order would read anything.
        if ordered_encodings(rules.options):
            self._order = Order(rules.options, rules.min_confidence)
            self._read(rules.options | {"encoding": None, "candidates": None}, self._order.watch)
        else:
            self._read(rules.options)

    def verdict(self) -> Outcome:
        evidence = None
        if self._order and self._may_take(self._order):
            evidence = self._evidence_against(self._order)
            if evidence and not self._rules.force:
                return self._outcome(Status.REFUSED, f"{evidence}; {_FORCE} as you said")
            self._read(as_ordered(self._rules.options))
        # Text in UTF-16 or ISO-2022 is often valid UTF-8, but that in a legacy encoding is not.
        if self.reading.is_legacy and self._is_valid_utf8:
            encoding = self.reading.encodings[0]
            return self._outcome(Status.REFUSED, f"it seems to be {encoding}, {_VALID_TOO}")
        if not self._changes():
            return self._outcome(Status.UNCHANGED)
        if doubt := self._doubt():
            return self._outcome(Status.UNSURE, doubt)
        if (grave := grave_harm_of(self.reading)) and not self._is_named:
            return self._outcome(Status.REFUSED, f"{grave}; name the file itself, with --force")
        # Under --force it is still wanted: for advice, and since such a file vouches for no other.
        harm = evidence or harm_of(self.reading, with_bom=self.gets_bom()) or grave
        if harm and not self._rules.force:
            return self._outcome(Status.REFUSED, f"{harm}; {_FORCE}")
        return self._outcome(Status.CONVERTED)._replace(harm=harm)

    def second_verdict(self, outcome: Outcome, neighbours: Mapping[str, int]) -> Outcome:
        """For a file in doubt: ask its neighbours, and else find how the user can settle it."""
        if self.reading.replacements:
            return outcome
        readings = self.reading.legacy_readings()
        if neighbours and readings and len(outcome.encodings) == 1:
            lines, total = lines_beyond_ascii(self._file), sum(neighbours.values())
            readings = reweighed(readings, supporters(readings, lines, neighbours), total)
            encoding, confidence = str(readings[0].encoding), readings[0].confidence
            outcome = outcome._replace(encodings=(encoding,), confidence=confidence)
            if confidence >= self._rules.min_confidence:
                self._order = None
                self._read(self._rules.options | {"encoding": encoding})
                settled = self.verdict()
                reason = settled.reason or "settled by its neighbours"
                return outcome._replace(status=settled.status, reason=reason)
            outcome = outcome._replace(reason=f"only {percent(confidence)} sure of {encoding}")
        return self._with_advice(outcome, readings)

    def _with_advice(self, outcome: Outcome, readings: list[Detection]) -> Outcome:
        """Advice is given only if it has been seen to work."""
        options = self._rules.options
        mixed: DecoderOptions = {"mixed": options["mixed"] or len(self.reading.encodings) > 1}

        def order(encoding: str | None) -> DecoderOptions:
            return mixed | {"encoding": encoding, "candidates": None}

        if not self._is_sure():
            rivals = rivals_of(self.reading, readings, lambda one: as_ordered(options | order(one)))
            outcome = outcome._replace(rivals=rivals)
        likeliest = (outcome.rivals or readings or [self.reading.weakest])[0].encoding
        for changes in [mixed, order(likeliest)] if self._is_sure() else [order(likeliest)]:
            rules = self._rules._replace(options=options | changes, force=True)
            rehearsal = _Examination(self._file, rules, is_named=True).verdict()
            if rehearsal.status is Status.CONVERTED:
                harm = None if self._rules.force else rehearsal.harm
                settling = {**changes, "force": self._rules.force or bool(harm)}
                return outcome._replace(settling=settling, harm=harm)
        return outcome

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
        readings = self.reading.legacy_readings() or [self.reading.weakest]
        return order.implausibility(readings, lines_beyond_ascii(self._file) or self._file.head())

    def gets_bom(self) -> bool:
        reading, bom = self.reading, self._rules.bom
        if bom is None and reading.is_utf8:
            return reading.has_bom
        if bom is None:
            return is_installer_script(self._file.path)
        return bom and reading.encodings != ["ascii"]

    def _changes(self) -> bool:
        reading, file = self.reading, self._file
        if not (reading.is_utf8 and self._is_valid_utf8) or self.gets_bom() != reading.has_bom:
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
