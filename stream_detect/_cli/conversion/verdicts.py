"""The rules for overwriting a file, which `convert` and `cat FILE -o FILE` share."""

import codecs
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from stream_detect._cli.conversion.neighbours import reweighed, supporters
from stream_detect._cli.conversion.safeguards import grave_harm_of, harm_of
from stream_detect._cli.inputs import WholeFile
from stream_detect._cli.readings import Reading, Watch, is_plain_ascii
from stream_detect._cli.reports import percent, places_of
from stream_detect._cli.rivals import Rival, command_line, lines_beyond_ascii, listed, rivals_of
from stream_detect._decoding.spans import Span
from stream_detect._editing.relabelling import false_label
from stream_detect._encodings.labels import resolve_name
from stream_detect._errors import BinaryDataError
from stream_detect._hints import DecoderOptions
from stream_detect._result import SURE, Detection

_DEFAULT_MIN_CONFIDENCE = 0.99
#: The user's options that a command for one file needs too: to read it, and to convert it.
_READING = "decompress", "mixed", "content_type", "language", "fallback"
_WRITING = "bom", "no_bom", "no_backup", "force", "min_confidence"
_CONVERTING = *_WRITING, *_READING, "encoding", "candidates"
#: In a folder, an order settles a doubt only if its reading was at least this likely by itself.
_PLAUSIBLE = 0.01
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
        if arguments.min_confidence == _DEFAULT_MIN_CONFIDENCE:
            del options["min_confidence"]
        if self.harm:
            yield f"    it would then be refused: {self.harm}"
        if self.settling:
            command = command_line(start, {name: options.get(name) for name in _CONVERTING}, end)
            yield f"    {'to convert it all the same' if self.harm else 'to settle it'}: {command}"
        elif self.status is Status.UNSURE:
            command = command_line(["cat"], {name: options.get(name) for name in _READING}, end[:1])
            yield f"    to see its best reading: {command}"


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
    if plain == "ascii" and _ordered_encodings(rules.options) == ["utf-7"]:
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


def _ordered_encodings(options: DecoderOptions) -> list[str]:
    """The encodings that the user has said the files are in. It is empty if they said nothing."""
    if order := options.get("encoding"):
        return [resolve_name(order), *(("utf-8", "utf-16") if options.get("mixed") else ())]
    return [resolve_name(name) for name in options.get("candidates") or ()]


def _as_ordered(options: DecoderOptions) -> DecoderOptions:
    """For reading a file as ordered. With --mixed, its lines in Unicode stay as they are."""
    names = _ordered_encodings(options)
    return options | {"encoding": None, "candidates": names} if len(names) > 1 else options


def _reads_alike(span: Span, name: str) -> bool:
    # A span of utf-16-be has no BOM to tell the codec `utf-16` its byte order.
    is_same = span.detection.encoding in (name, f"{name}-le", f"{name}-be")
    return is_same or span.data.decode(name, "replace") == span.text


class _Examination:
    """The tests that one file must pass, when it is not plainly UTF-8 already."""

    def __init__(self, file: WholeFile, rules: Rules, is_named: bool) -> None:
        self._file, self._rules, self._is_named = file, rules, is_named
        self._is_valid_utf8 = file.is_valid_utf8()
        self._order = _ordered_encodings(rules.options)
        #: Tells of the first part that is confidently in none of the ordered encodings.
        self._contradiction: str | None = None
        # What the bytes say by themselves comes first, since an order would read anything.
        unordered = rules.options | {"encoding": None, "candidates": None}
        self._read(unordered, self._weigh_against_order if self._order else None)

    def verdict(self) -> Outcome:
        evidence = None
        if self._order and self._may_take_order():
            evidence = self._evidence_against_order()
            if evidence and not self._rules.force:
                return self._outcome(Status.REFUSED, f"{evidence}; {_FORCE} as you said")
            self._read(_as_ordered(self._rules.options))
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
                self._order = []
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
            shown = rivals_of(self.reading, readings, lambda one: _as_ordered(options | order(one)))
            outcome = outcome._replace(rivals=shown)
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

    def _may_take_order(self) -> bool:
        """UTF-8 is never recoded, so that a second run finds nothing to do."""
        if not self._is_valid_utf8:
            return True
        if self.reading.encodings == ["ascii"]:
            return self._order == ["utf-7"]
        return not self.reading.is_utf8

    def _weigh_against_order(self, span: Span) -> None:
        encoding, confidence, *_ = span.detection
        is_confident = confidence >= self._rules.min_confidence or encoding == "utf-8"
        if self._contradiction or not is_confident or is_plain_ascii(span):
            return
        if not any(_reads_alike(span, name) for name in self._order):
            told = " or ".join(self._order)
            self._contradiction = f"it has text in {encoding} ({percent(confidence)}), not {told}"

    def _evidence_against_order(self) -> str | None:
        # Whoever names a file that is in doubt has looked at it, and settles the doubt.
        if self._contradiction or self._is_named or self._is_sure() or len(self._order) > 1:
            return self._contradiction
        # Doubt between two Cyrillic encodings does not make Greek a likely reading.
        ours, *others = self.reading.legacy_readings() or [self.reading.weakest]
        likely = ours, *(one for one in others if one.confidence >= _PLAUSIBLE)
        lines = lines_beyond_ascii(self._file) or self._file.head()
        if any(supporters(likely, lines, {self._order[0]: 1})):
            return None
        return f"it is far likelier to be {ours.encoding} than {self._order[0]}"

    def gets_bom(self) -> bool:
        reading, bom = self.reading, self._rules.bom
        if bom is None and reading.is_utf8:
            return reading.has_bom
        if bom is None:
            return self._file.is_installer_script()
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
        # A choice of several candidates leaves the doubt between them.
        if options.get("encoding") or len(self._order) == 1 or self._is_sure():
            return None
        encoding, confidence, *_ = reading.weakest
        part = " for one part" if len(encodings) > 1 else ""
        return f"only {percent(confidence)} sure of {encoding}{part}"

    def _outcome(self, status: Status, reason: str | None = None) -> Outcome:
        reading = self.reading
        return Outcome(status, tuple(reading.encodings), reading.weakest.confidence, reason)
