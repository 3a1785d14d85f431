"""The decision: a writer's lines are held until enough of the belief agrees on their text."""

from __future__ import annotations

from math import exp, log

from stream_detect._decoding.fast_path import Fit
from stream_detect._decoding.filter import Belief
from stream_detect._decoding.hold_queue import Held
from stream_detect._decoding.modes import Stream
from stream_detect._encodings.readers import Reader
from stream_detect._encodings.records import CHANGED_ASCII
from stream_detect._layout.scanning import piece
from stream_detect._model import parameters
from stream_detect._model.encoding_set import EncodingSet
from stream_detect._model.format import EVERYDAY, UNIT
from stream_detect._model.model import Model
from stream_detect._probers.emission import warn_if_uncompiled
from stream_detect._probers.inventory import Inventory
from stream_detect._probers.priors import Priors
from stream_detect._result import SURE, Detection, Evidence

#: Held text goes out at this probability.
_SAFE = 0.9995
#: The lead of one reading over another that makes it so.
SAFE_LEAD = round(log(_SAFE / (1 - _SAFE)) * parameters.TEMPERATURE * UNIT)
#: A few high bytes in an encoding that the stream has not shown need more. They may be a name or a
#: drawing, on which the model errs most, and later lines will say what they are. A Windows page's
#: partner is no such stranger.
_FEW_BYTES = 32
DECISIVE_LEAD = SAFE_LEAD + round(parameters.SECOND_ENCODING * UNIT)
_DECISIVE = 1 - exp(-DECISIVE_LEAD / parameters.TEMPERATURE / UNIT)
#: After so many scored lines in doubt, more of the same will hardly settle it, and ever fewer are
#: scored.
PATIENCE = 32
#: Some text in another encoding fits a sure writer, so one line in so many is scored all the same.
#: Any text fits a table, so there it is one in far fewer at first.
_MOST_UNSCORED, _FIRST_STRIDE = 8192, 4
#: Below this confidence, an answer that is the fallback is credited to the fallback.
_WEAK = 0.6
# Looking up a member of an Enum is slow.
_FALLBACK, _STATISTICS = Evidence.FALLBACK, Evidence.STATISTICS


class Writer:
    """The lines of a stream that are in one legacy encoding, as far as can be told."""

    def __init__(self, stream: Stream, model: Model, belief: Belief) -> None:
        warn_if_uncompiled()
        self._stream, self._model, self.belief = stream, model, belief
        #: The latest evidence.
        self.sample = b""
        #: The leader when the lines' text was last sure, or 0.
        self.sure_leader = 0
        self._doubtful_lines = 0
        #: How many lines of a table may go unscored. Each that is scored doubles it.
        self._table_stride = _FIRST_STRIDE

        #: For the lines that have gone out: their answer, and what that was made from.
        self.detection: Detection | None = None
        self._encoding, self._hypothesis, self._agreement = 0, 0, 0.0
        self._reader: Reader | None = None
        self._delivered_size = 0
        #: Whether their codec takes some of ASCII for other characters.
        self.changes_ascii = False
        #: The encodings that read all of those lines as they went out.
        self._alike = EncodingSet()
        #: Those that have gone out on a guess since they were last sure.
        self._guessed: Inventory | None = None

        self._held: list[Held] = []
        self._held_from = self._held_size = 0
        self._held_text: Inventory | None = None
        #: The encodings that give the likeliest text for the held lines.
        self._held_alike = self._alike

    def is_holding(self) -> bool:
        return self._held_text is not None

    def holds_little(self) -> bool:
        return self._held_size < _FEW_BYTES

    def favourite(self) -> int:
        """The hypothesis that was last sure, or that leads on ample text in a language; or 0."""
        if self.sure_leader or self.holds_little():
            return self.sure_leader
        return self.belief.leader if self._model.language_of[self.belief.leader] else 0

    def weigh(self, text: Inventory | None, is_alone: bool) -> bool:
        """Count a newly scored line among the held ones. Say whether their text is now safe."""
        if text is not None:
            self._held_text = text if self._held_text is None else self._held_text.joined(text)
        assert self._held_text is not None
        belief, held = self.belief, self._held_text
        alike = held.alike(belief.encoding)
        agreement = belief.share(alike)
        if agreement < 0.5:
            # Several encodings that agree may outweigh the likeliest one.
            rivals, agreement = belief.rivals(), 0
            for rival in range(len(belief.lags)):
                if rivals.has(rival):
                    group = held.alike(rival)
                    share = belief.share(group)
                    if share > agreement:
                        alike, agreement = group, share
                    rivals = rivals.difference(group)
        self._held_alike, is_new = alike, not alike.overlaps(self._alike)
        belief.note_decision(alike if is_new else alike.intersection(self._alike), False)
        self._doubtful_lines += 1
        if self._model.language_of[belief.leader]:
            self._table_stride = _FIRST_STRIDE
        else:
            self._table_stride = min(2 * self._table_stride, _MOST_UNSCORED)
        is_stranger = is_alone and self.holds_little() and not alike.overlaps(self.own_encodings())
        return agreement >= (_DECISIVE if is_stranger else _SAFE)

    def hold(self, offset: int, data: bytes, size: int) -> None:
        """`size` is what the bytes count for in the tally."""
        stream = self._stream
        if not self._held_size:
            self._held_from = offset
        self._held_size += size
        if stream.wants_text:
            stream.queue.hold(offset, data, self._held)
        stream.note_held(offset)

    def add_fitting(self, base: int, data: bytes, start: int, end: int, size: int) -> None:
        """For `data[start:end]`, which took the fast path, and so has nothing that is in doubt."""
        stream = self._stream
        lines = piece(data, start, end) if stream.wants_text else b""
        if self.is_holding():
            self.hold(base + start, lines, size)
            return
        assert self.detection is not None
        self._delivered_size += size
        stream.tally.add(self.detection, size)
        if self._reader is not None:
            stream.queue.add_bytes(base + start, lines, self._reader, self.detection)

    def former_leader(self) -> int:
        """The hypothesis that was sure of the earlier lines, if the held ones are in another."""
        return 0 if self._held_alike.overlaps(self._alike) else self.sure_leader

    def own_encodings(self) -> EncodingSet:
        """Those that read the earlier lines alike, and those that Windows uses beside them."""
        return self._alike.union(self._model.partners[self._model.encoding_of[self.sure_leader]])

    def hand_over(self, former: Writer) -> None:
        """The lines that have gone out were another writer's."""
        former.detection, former._reader = self.detection, self._reader
        former._encoding, former._hypothesis = self._encoding, self._hypothesis
        former._agreement, former.changes_ascii = self._agreement, self.changes_ascii
        former._delivered_size, former.sure_leader = self._delivered_size, self.sure_leader
        former._alike = self._alike
        former.belief.note_decision(self._alike, True)

    def release(self, priors: Priors) -> None:
        """Let the held lines go, in the likeliest text."""
        assert self._held_text is not None
        tally, belief = self._stream.tally, self.belief
        if not self._held_alike.overlaps(self._alike):
            self.detection, self._delivered_size, self._guessed = None, 0, None
            self.sure_leader = 0
        self._alike = belief.alike
        self._encoding = self._preferred(self._alike, priors)
        self._hypothesis, self._agreement = self._best_hypothesis(), self._chance(self._encoding)
        belief.note_decision(self._alike, self._agreement >= _SAFE)
        if belief.is_sure:
            self._guessed, self.sure_leader, self._doubtful_lines = None, belief.leader, 0
        else:
            self._guessed = self._doubted_text()

        self.describe(priors)
        assert self.detection is not None
        tally.add(self.detection, self._held_size)
        self._stream.note_verdict(self._held_from)
        tally.is_damaged |= not self._held_text.is_valid(self._encoding)
        self._delivered_size += self._held_size
        self.changes_ascii = priors.names[self._encoding] in CHANGED_ASCII
        if self._stream.wants_text:
            self._reader = priors.reader(self._encoding)
            for held in self._held:
                held.reading = self._reader, self.detection
        self._held, self._held_size, self._held_text = [], 0, None

    def foretell(self, verdicts: dict[int, Detection], priors: Priors) -> None:
        """Let the held bytes go, if it is known what `release` will say. The doubt stays."""
        if verdict := verdicts.get(self._held_from):
            reading = priors.reader_of(verdict), verdict
            while self._held and not (len(self._held) == 1 and self._held[0].may_be_cut()):
                held = self._held.pop(0)
                held.reading = reading

    def describe(self, priors: Priors) -> None:
        """Bring the answer for the lines that have gone out up to date."""
        before = self.detection
        self.detection = self._answer(self._encoding, self._hypothesis, self._agreement, priors)
        if before is not None:
            self._stream.tally.revise(before, self.detection, self._delivered_size)

    def guess(self, priors: Priors) -> Detection:
        """What `release` would call the held lines."""
        encoding = self._preferred(self.belief.alike, priors)
        return self._answer(encoding, self._best_hypothesis(), self._chance(encoding), priors)

    def readings(self, priors: Priors) -> list[tuple[int, bool, Detection]]:
        """For each different text, likeliest first: a hypothesis, its validity, and its answer."""
        belief, text = self.belief, Inventory(self._model, self.sample)
        if self._held_text is not None:
            text = self._held_text.joined(text)
        elif self._guessed is not None:
            text = self._guessed.joined(text)
        found, covered = [], EncodingSet()
        for encoding in sorted(priors.names, key=belief.lags.__getitem__):
            if not covered.has(encoding):
                alike = text.alike(encoding)
                covered = covered.union(alike)
                hypothesis = belief.best_of(self._model.hypotheses(encoding))
                name = self._preferred(alike, priors)
                detection = self._answer(name, hypothesis, belief.share(alike), priors)
                found.append((hypothesis, text.is_valid(name), detection))
        return found

    def is_settled(self) -> bool:
        """Whether its rivals also agree on the letters that are yet to come."""
        model, belief = self._model, self.belief
        if not belief.is_sure or belief.encoding < model.multi_byte_encodings:
            return belief.is_sure
        roles = model.row("roles", belief.leader)
        letters = bytes([byte for byte in range(128, 256) if roles[byte] == EVERYDAY])
        return belief.share(Inventory(model, letters).alike(belief.encoding)) >= _SAFE

    def fit(self, line_ends: bytes) -> Fit:
        """Its test for the fast path."""
        belief, is_sure, rivals = self.belief, self.belief.is_sure, self.belief.rivals()
        if self.is_holding():
            # What the held lines leave open between an encoding and its wider forms stays open.
            wider = self._wider_forms(belief.encoding).difference(self._held_alike)
            is_sure = belief.share(self._held_alike.union(wider)) >= _SAFE
            rivals = rivals.difference(wider)
        has_given_up = not is_sure and self._doubtful_lines > PATIENCE
        fit = Fit(
            belief.leader, belief.alike if has_given_up else belief.alike.union(rivals), line_ends
        )
        is_table = not self._model.language_of[belief.leader]
        fit.passes = self._table_stride if is_table else _MOST_UNSCORED
        if has_given_up:
            # What could settle a table's doubt would otherwise go unscored.
            fit.passes, fit.is_for_rows = self._doubtful_lines - PATIENCE, is_table
        if is_sure or has_given_up:
            fit.name = (
                "held" if self.is_holding() or not self.detection else self.detection.encoding
            )
        return fit

    def _wider_forms(self, encoding: int) -> EncodingSet:
        return self._model.wider_forms[encoding]

    def _doubted_text(self) -> Inventory:
        """All that is held, or was guessed."""
        assert self._held_text is not None
        return self._held_text if self._guessed is None else self._guessed.joined(self._held_text)

    def _chance(self, encoding: int) -> float:
        """That an encoding reads all of that rightly."""
        alike = self._held_alike if self._guessed is None else self._doubted_text().alike(encoding)
        # A wider form is worth waiting for, but the shape of a dash is no reason for doubt.
        return self.belief.share(alike.union(self._wider_forms(encoding)))

    def _best_hypothesis(self) -> int:
        """Of those that give the held lines their likeliest text."""
        belief = self.belief
        if self._held_alike.has(belief.encoding):
            return belief.leader
        numbers = bytes(range(len(belief.lags)))
        return belief.best_of(self._model.hypotheses(self._likeliest(self._held_alike, numbers)))

    def _preferred(self, alike: EncodingSet, priors: Priors) -> int:
        """Among encodings that give the same text: the declared, or else the commonest."""
        for declared in priors.declared:
            if alike.has(declared):
                return declared
        has_language = self._model.language_of[self.belief.leader] != 0
        for encoding in priors.order:
            if alike.has(encoding):
                if has_language and encoding >= self._model.multi_byte_encodings:
                    return encoding
                break
        # Kana or a drawing is the same in encodings that have little else in common.
        return self._likeliest(alike, priors.order)

    def _likeliest(self, encodings: EncodingSet, order: bytes) -> int:
        best, least = 0, 256
        for encoding in order:
            if encodings.has(encoding) and self.belief.lags[encoding] < least:
                best, least = encoding, self.belief.lags[encoding]
        return best

    def _answer(
        self, encoding: int, hypothesis: int, agreement: float, priors: Priors
    ) -> Detection:
        confidence = min(agreement * self.belief.chance_of_text(), SURE)
        is_fallback = confidence < _WEAK and encoding == priors.fallback
        return self._stream.settings.answer(
            priors.names[encoding],
            confidence,
            _FALLBACK if is_fallback else _STATISTICS,
            self._model.languages[hypothesis] or None,
        )
