"""The rules for overwriting a file, which `convert` and `cat FILE -o FILE` share."""

import codecs
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

from stream_detect._cli.inputs import WholeFile
from stream_detect._cli.orders import Order, ordered_encodings
from stream_detect._cli.outcomes import Outcome, Status
from stream_detect._cli.readings import Reading
from stream_detect._cli.reports import percent, places_of
from stream_detect._cli.rivals import rivals_for
from stream_detect._cli.utf8 import Validity, outdated_label_in, validity_of
from stream_detect._decoding.spans import Span
from stream_detect._errors import BinaryDataError
from stream_detect._hints import DecoderOptions
from stream_detect._result import SURE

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
    #: Whether text that is not ASCII gets a BOM. With None, only UTF-8 that has one keeps it.
    bom: bool | None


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


def judge(file: WholeFile, rules: Rules, *, is_named: bool) -> Verdict:
    """What may be done with the file. `is_named` means that the user chose it, not its folder."""
    validity = validity_of(file)
    # UTF-7 looks like ASCII, and is never detected.
    if validity is Validity.ASCII and ordered_encodings(rules.options) == ["utf-7"]:
        validity = Validity.AMBIGUOUS
    is_final = validity is Validity.ASCII or (validity is Validity.UTF8 and rules.bom is None)
    if is_final and not outdated_label_in(file, is_ascii=validity is Validity.ASCII):
        encoding, confidence = ("ascii", 1.0) if validity is Validity.ASCII else ("utf-8", SURE)
        return Verdict(Outcome(Status.UNCHANGED, (encoding,), confidence), file.chunks())
    try:
        return _Examination(file, rules, validity, is_named).verdict()
    except BinaryDataError:
        return Verdict(Outcome(Status.BINARY), file.chunks())


class _Examination:
    """The tests that one file must pass, when it is not plainly UTF-8 already."""

    def __init__(self, file: WholeFile, rules: Rules, validity: Validity, is_named: bool) -> None:
        self._file, self._rules, self._validity, self._is_named = file, rules, validity, is_named
        self._order: Order | None = None
        # What the bytes say by themselves comes first, since an order would read anything.
        if ordered_encodings(rules.options):
            self._order = Order(rules.options, rules.min_confidence)
            self._read(self._order.options_without_it, self._order.watch)
        else:
            self._read(rules.options)

    def verdict(self) -> Verdict:
        if self._order and self._may_take(self._order):
            if not self._rules.force and (evidence := self._evidence_against(self._order)):
                return self._leave(Status.REFUSED, f"{evidence}; {_FORCE} as you said")
            self._read(self._order.options)
        if self._would_recode_utf8():
            encoding = self._reading.encodings[0]
            return self._leave(Status.REFUSED, f"it seems to be {encoding}, {_VALID_TOO}")
        if not self._changes():
            return Verdict(self._outcome(Status.UNCHANGED), self._file.chunks())
        if doubt := self._doubt():
            return self._leave(Status.UNSURE, doubt)
        if not self._rules.force and (harm := self._reading.harm(with_bom=self._gets_bom())):
            return self._leave(Status.REFUSED, f"{harm}; {_FORCE}")
        bom = [codecs.BOM_UTF8] if self._gets_bom() else []
        return Verdict(self._outcome(Status.CONVERTED), chain(bom, self._reading.pieces()))

    def _read(self, options: DecoderOptions, watch: Callable[[Span], None] | None = None) -> None:
        self._reading = Reading(self._file, options, watch)
        if self._reading.is_binary and not (self._rules.force and self._is_named):
            raise BinaryDataError

    def _may_take(self, order: Order) -> bool:
        """UTF-8 is never recoded, so that a second run finds nothing to do."""
        if self._validity is not Validity.AMBIGUOUS:
            return self._validity is Validity.INVALID
        if self._reading.encodings == ["ascii"]:
            return order.encodings == ["utf-7"]
        return not self._reading.is_utf8

    def _evidence_against(self, order: Order) -> str | None:
        if contradiction := order.contradiction():
            return contradiction
        # Whoever names a file that is in doubt has looked at it, and settles the doubt.
        if self._is_named or self._is_sure():
            return None
        return order.implausibility(self._file, self._reading.encodings[0])

    def _would_recode_utf8(self) -> bool:
        """Text in UTF-16 or ISO-2022 is often valid UTF-8, but that in a legacy encoding is not."""
        if self._validity is Validity.INVALID or self._reading.is_utf8:
            return False
        return not self._reading.encodings[0].startswith(("utf-", "iso2022", "hz"))

    def _gets_bom(self) -> bool:
        reading = self._reading
        if self._rules.bom is None:
            return reading.has_bom and reading.is_utf8
        return self._rules.bom and reading.encodings != ["ascii"]

    def _changes(self) -> bool:
        reading = self._reading
        if self._validity is Validity.INVALID or not reading.is_utf8:
            return True
        if self._gets_bom() != reading.has_bom:
            return True
        return bool(outdated_label_in(self._file, is_ascii=reading.encodings == ["ascii"]))

    def _is_sure(self) -> bool:
        return self._reading.weakest.confidence >= self._rules.min_confidence

    def _doubt(self) -> str | None:
        reading, options = self._reading, self._rules.options
        encodings = reading.encodings
        if reading.replacements:
            return f"bytes that are not {encodings[0]} {places_of(reading.replacements)}"
        if len(encodings) > 1 and not options.get("mixed"):
            return f"it has parts in {' and '.join(encodings)}; --mixed converts each by itself"
        if (self._order and self._order.settles_doubt) or self._is_sure():
            return None
        encoding, confidence, *_ = reading.weakest
        part = " for one part" if len(encodings) > 1 else ""
        return f"only {percent(confidence)} sure of {encoding}{part}"

    def _outcome(self, status: Status, reason: str | None = None) -> Outcome:
        reading = self._reading
        return Outcome(status, tuple(reading.encodings), reading.weakest.confidence, reason)

    def _leave(self, status: Status, reason: str) -> Verdict:
        outcome = self._outcome(status, reason)
        if status is Status.UNSURE and not self._reading.replacements:
            outcome = outcome._replace(rivals=rivals_for(self._file, self._rules.options))
        return Verdict(outcome)
