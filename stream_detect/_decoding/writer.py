"""The decision: a writer's lines are held until enough of the belief agrees on their text."""

from __future__ import annotations

from math import exp, log

import cython
from cython import Py_ssize_t as Index

from stream_detect._decoding.fast_path import Fit, fit_for
from stream_detect._decoding.filter import Belief
from stream_detect._decoding.hold_queue import Held
from stream_detect._decoding.modes import Stream
from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._encodings.records import BROWSER_CODECS, CHANGED_ASCII
from stream_detect._model import load, parameters
from stream_detect._model.format import UNIT
from stream_detect._probers.emission import warn_if_uncompiled
from stream_detect._probers.inventory import Inventory
from stream_detect._probers.priors import Priors
from stream_detect._result import SURE, Detection, Evidence

#: Held text goes out at this probability.
SAFE = 0.9995
#: The lead of one reading over another that makes it so.
SAFE_LEAD = round(log(SAFE / (1 - SAFE)) * parameters.TEMPERATURE * UNIT)
#: A few high bytes in an encoding that the stream has not shown need more. They may be a name or a
#: drawing, on which the model errs most, and later lines will say what they are.
_FEW_BYTES = 32
DECISIVE_LEAD = SAFE_LEAD + round(parameters.SECOND_ENCODING * UNIT)
_DECISIVE = 1 - exp(-DECISIVE_LEAD / parameters.TEMPERATURE / UNIT)
#: After so many scored lines in doubt, more of the same will not settle it, and may go unscored.
PATIENCE = 32
#: Below this confidence, an answer that is the fallback is credited to the fallback.
_WEAK = 0.6


@cython.final
@cython.cclass
class Writer:
    """The lines of a stream that are in one legacy encoding, as far as can be told."""

    belief: Belief = cython.declare(object, visibility="readonly")
    #: For the lines that have gone out.
    detection: Detection | None = cython.declare(object, visibility="readonly")
    #: The leader when their text was last sure, or 0.
    sure_leader: int = cython.declare(Index, visibility="readonly")
    #: The latest evidence.
    sample: bytes = cython.declare(bytes, visibility="public")

    _stream: Stream
    _reader: Reader | None
    #: What `detection` was made from: an encoding, a hypothesis, and the chance of their text.
    _verdict: tuple[int, int, float]
    _delivered_size: cython.longlong
    #: The encodings that read all of those lines as they went out.
    _alike: frozenset[int]
    #: Those that have gone out on a guess since they were last sure.
    _guessed: Inventory | None
    _doubtful_lines: cython.longlong

    _held: list[Held]
    _held_size: cython.longlong
    _held_text: Inventory | None
    #: The encodings that give the likeliest text for the held lines.
    _held_alike: frozenset[int]

    def __init__(self, stream: Stream, belief: Belief) -> None:
        warn_if_uncompiled()
        self._stream, self.belief = stream, belief
        self.detection, self._reader, self.sample = None, None, b""
        self._delivered_size = self.sure_leader = self._doubtful_lines = self._held_size = 0
        self._alike = self._held_alike = frozenset()
        self._guessed, self._held, self._held_text = None, [], None

    @property
    def is_holding(self) -> bool:
        return self._held_text is not None

    @property
    def changes_ascii(self) -> bool:
        return self.detection is not None and self.detection.encoding in CHANGED_ASCII

    @property
    def holds_little(self) -> bool:
        return self._held_size < _FEW_BYTES

    @property
    def favourite(self) -> int:
        """The hypothesis that was last sure, or that leads on ample text in a language; or 0."""
        if self.sure_leader or self.holds_little:
            return self.sure_leader
        return self.belief.leader if load().languages[self.belief.leader] else 0

    def weigh(self, text: Inventory | None, is_alone: bool) -> bool:
        """Count a newly scored line among the held ones. Say whether their text is now safe."""
        if text:
            self._held_text = self._held_text.joined(text) if self._held_text else text
        assert self._held_text
        belief, held = self.belief, self._held_text
        alike = held.alike(belief.encoding)
        agreement = belief.share(alike)
        if agreement < 0.5:
            # Several encodings that agree may outweigh the likeliest one.
            alike = max(map(held.alike, sorted(belief.rivals())), key=belief.share)
            agreement = belief.share(alike)
        self._held_alike = alike
        belief.alike, belief.is_sure = (alike & self._alike) or alike, False
        self._doubtful_lines += 1
        is_new = is_alone and not alike & self._alike
        return agreement >= (_DECISIVE if is_new and self.holds_little else SAFE)

    def hold(self, offset: int, data: bytes, size: Index) -> None:
        """`size` is what the bytes count for in the tally."""
        stream = self._stream
        self._held_size += size
        if stream.wants_text:
            stream.queue.hold(offset, data, self._held)
        if stream.held_from is None:
            stream.held_from = offset

    def add_fitting(self, offset: int, data: bytes, size: Index, priors: Priors) -> None:
        """For lines that took the fast path, and so have nothing that is in doubt."""
        stream = self._stream
        if self._held_text:
            self.hold(offset, data, size)
            return
        assert self.detection
        if self.detection.confidence < SURE:
            # These lines may have shown that the earlier ones were no noise.
            self._describe(priors)
        self._delivered_size += size
        stream.tally.add(self.detection, size)
        if self._reader:
            stream.queue.add_bytes(offset, data, self._reader, self.detection)

    def former_leader(self) -> int:
        """The hypothesis that was sure of the earlier lines, if the held ones are in another."""
        return 0 if self._held_alike & self._alike else self.sure_leader

    def own_encodings(self) -> frozenset[int]:
        """Those that read the earlier lines alike, and those that Windows uses beside them."""
        model = load()
        return self._alike | model.partners[model.encoding_of[self.sure_leader]]

    def hand_over(self, former: Writer) -> None:
        """The lines that have gone out were another writer's."""
        former.detection, former._reader = self.detection, self._reader
        former._verdict = self._verdict
        former._delivered_size, former.sure_leader = self._delivered_size, self.sure_leader
        former._alike = former.belief.alike = self._alike
        former.belief.is_sure = True

    def release(self, priors: Priors) -> None:
        """Let the held lines go, in the likeliest text."""
        assert self._held_text
        tally, belief = self._stream.tally, self.belief
        if not self._held_alike & self._alike:
            self.detection, self._delivered_size, self._guessed = None, 0, None
            self.sure_leader = 0
        self._alike = belief.alike
        encoding = self._preferred(self._alike, priors)
        doubted, agreement = self._doubt(encoding)
        belief.is_sure = agreement >= SAFE
        if belief.is_sure:
            self._guessed, self.sure_leader, self._doubtful_lines = None, belief.leader, 0
        else:
            self._guessed = doubted

        self._verdict = encoding, self._best_hypothesis(), agreement
        detection = self._describe(priors)
        tally.add(detection, self._held_size)
        tally.is_damaged |= not self._held_text.is_valid(encoding)
        self._delivered_size += self._held_size
        self._reader = reader_of(encoding, priors) if self._stream.wants_text else None
        for held in self._held:
            assert self._reader
            held.reading = self._reader, detection
        self._held, self._held_size, self._held_text = [], 0, None

    def guess(self, priors: Priors) -> Detection:
        """What `release` would call the held lines."""
        encoding = self._preferred(self.belief.alike, priors)
        return self._described(encoding, self._best_hypothesis(), self._doubt(encoding)[1], priors)

    def readings(self, priors: Priors) -> list[tuple[int, bool, Detection]]:
        """For each different text, likeliest first: a hypothesis, its validity, and its answer."""
        model, belief, text = load(), self.belief, Inventory(self.sample)
        if doubted := self._held_text or self._guessed:
            text = doubted.joined(text)
        found, covered = [], set[int]()
        for encoding in sorted(priors.names, key=belief.lags.__getitem__):
            if encoding not in covered:
                alike = text.alike(encoding)
                covered |= alike
                hypothesis = belief.best_of(model.hypotheses(encoding))
                name = self._preferred(alike, priors)
                detection = self._described(name, hypothesis, belief.share(alike), priors)
                found.append((hypothesis, text.is_valid(name), detection))
        return found

    def fit(self, line_ends: bytes) -> tuple[Fit, str | None]:
        """Its test for the fast path, and the name for lines that pass, if any may."""
        belief, multi_byte = self.belief, load().multi_byte_encodings
        is_sure, rivals = belief.is_sure, belief.rivals()
        if self._held_text:
            # What the held lines leave open between an encoding and its wider forms stays open.
            wider = load().wider_forms[belief.encoding] - self._held_alike
            is_sure, rivals = belief.share(self._held_alike | wider) >= SAFE, rivals - wider
        # Any text fits a table well enough, so what could settle the doubt would go unscored.
        has_language = bool(load().languages[belief.leader])
        has_given_up = not is_sure and has_language and self._doubtful_lines > PATIENCE
        rivals = belief.alike if has_given_up else belief.alike | rivals
        is_multi_byte = belief.encoding < multi_byte
        kin = frozenset([rival for rival in rivals if (rival < multi_byte) == is_multi_byte])
        may_pass = is_sure or has_given_up
        name = self.detection.encoding if self.detection and not self._held_text else "held"
        return fit_for(belief.leader, kin, line_ends), name if may_pass else None

    @cython.cfunc
    def _doubt(self, encoding: int) -> tuple[Inventory, float]:
        """All the text that is held or was guessed, and the chance that an encoding reads it."""
        assert self._held_text
        doubted = self._guessed.joined(self._held_text) if self._guessed else self._held_text
        alike = doubted.alike(encoding) if self._guessed else self._held_alike
        # A wider form is worth waiting for, but the shape of a dash is no reason for doubt.
        return doubted, self.belief.share(alike | load().wider_forms[encoding])

    @cython.cfunc
    def _best_hypothesis(self) -> int:
        """Of those that give the held lines their likeliest text."""
        belief = self.belief
        if belief.encoding in self._held_alike:
            return belief.leader
        return belief.best_of(load().hypotheses(min(self._held_alike, key=belief.lags.__getitem__)))

    @cython.cfunc
    def _preferred(self, alike: frozenset[int], priors: Priors) -> int:
        """Among encodings that give the same text: the declared, or else the commonest."""
        model, belief = load(), self.belief
        for encoding in priors.declared:
            if encoding in alike:
                return encoding
        allowed = sorted(alike, key=priors.ranks.__getitem__)
        if allowed[0] >= model.multi_byte_encodings and model.languages[belief.leader]:
            return allowed[0]
        # Kana or a drawing is the same in encodings that have little else in common.
        return min(allowed, key=belief.lags.__getitem__)

    @cython.cfunc
    def _describe(self, priors: Priors) -> Detection:
        """Bring the answer for the lines that have gone out up to date."""
        (encoding, hypothesis, agreement), before = self._verdict, self.detection
        self.detection = self._described(encoding, hypothesis, agreement, priors)
        if before:
            self._stream.tally.revise(before, self.detection, self._delivered_size)
        return self.detection

    @cython.cfunc
    def _described(
        self, encoding: int, hypothesis: int, agreement: float, priors: Priors
    ) -> Detection:
        confidence = min(agreement * self.belief.chance_of_text(), SURE)
        is_fallback = confidence < _WEAK and encoding == priors.fallback
        return self._stream.settings.answer(
            priors.names[encoding],
            confidence,
            Evidence.FALLBACK if is_fallback else Evidence.STATISTICS,
            load().languages[hypothesis] or None,
        )


def reader_of(encoding: int, priors: Priors) -> Reader:
    """A declared encoding is read as browsers read it, unless that reading has its own name."""
    name = priors.names[encoding]
    browser = encoding in priors.declared and name not in BROWSER_CODECS.values()
    return reader_for(name, browser=browser)
