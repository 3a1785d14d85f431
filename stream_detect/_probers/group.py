"""The probers for 8-bit text, run together on what follows the opening.

The declaration and escape probers see every byte until each is done. The sampler cuts the high
bytes into blocks. Those are UTF-8 for as long as they clearly can be, and from then on they go to
the statistics. Only the end of a block can make an answer sure, so chunks make no difference.
"""

from copy import deepcopy
from enum import Enum
from typing import TYPE_CHECKING, Self

from stream_detect import _tuning
from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._probers import utf8
from stream_detect._probers.declarations import DeclarationScanner, may_declare
from stream_detect._probers.escapes import EscapeProber, may_be_escaped
from stream_detect._probers.fresh import new_statistics
from stream_detect._probers.sampler import Sampler, Unscored
from stream_detect._probers.strict import LARGEST_SLICE, Window, as_partial, decodes
from stream_detect._result import BINARY, SURE, Detection, Evidence

if TYPE_CHECKING:
    from stream_detect._probers.statistics import Statistics

#: Data is taken in growing slices, so that an early answer wastes little and memory stays flat.
_FIRST_SLICE = 1024


class Stop(Enum):
    """How soon the statistics may answer."""

    FOR_GOOD = "when the answer should hold for text yet to come"
    WHEN_SURE = "when no rival is in the running, since the rest will be verified"
    WHEN_VERIFIABLE = "as soon as verifying can take over, since the rest is long"


class GroupProber:
    def __init__(
        self, settings: Settings, is_ebcdic: bool, stop: Stop, escapes: bool = True
    ) -> None:
        self.settings = settings
        #: Set once the probers are sure.
        self.answer: Detection | None = None
        #: None for as long as the evidence is UTF-8.
        self.statistics: Statistics | None = None
        self.sampler = Sampler()
        #: High bytes that were taken for UTF-8, and the malformed sequences among them.
        self.utf8_bytes = self.utf8_errors = 0
        #: Whether some of the bytes are known not to be in the encoding that fits the rest.
        self._is_partial = False
        #: The names that have failed to decode a block while they were in the lead.
        self._refuted: frozenset[str] = frozenset()
        self._is_ebcdic, self.stop = is_ebcdic, stop
        #: These two start with the first slice, unless that already rules them out.
        self._declarations: DeclarationScanner | None = None
        self._escapes: EscapeProber | None = None
        self._awaits_first_slice, self._allows_escapes = not is_ebcdic, escapes
        if is_ebcdic:
            self.statistics = new_statistics(settings, True)

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.sampler = Sampler(self.sampler.pending, self.sampler.started)
        twin._declarations = self._declarations and deepcopy(self._declarations)
        twin._escapes = self._escapes and self._escapes.copy()
        return twin

    def feed(self, data: Window, position: int = 0) -> int:
        """Take data from `position` until there is an answer; return how far that went."""
        size, end = _FIRST_SLICE, len(data)
        while position < end and self.answer is None:
            self._feed_slice(self.as_ascii(bytes(data[position : position + size])))
            position, size = position + size, min(2 * size, LARGEST_SLICE)
        return min(position, end)

    def conclude(self, final: bool) -> Detection:
        """Decide on what there is. This uses the prober up."""
        if self.answer:
            return self.answer
        if not (self.sampler.started or self._is_ebcdic):
            return self.settings.plain_answer()
        may_be_cut = not final or self.utf8_bytes > 0 or self.settings.expects_utf8()
        return self._best() if self._weigh(self.sampler.rest(), final, may_be_cut) else BINARY

    def reopen(self, passed: Unscored, pending: bytes) -> None:
        """Take the answer back. The bytes `passed` fitted it, and `pending` disputes it."""
        if self.statistics:
            self.statistics = self.statistics.credited(passed.count, passed.values)
        else:
            self.utf8_bytes += passed.count
        self.answer = self._declarations = None
        self.sampler = Sampler(pending, started=True)
        self._sample(b"")

    def as_ascii(self, data: bytes) -> bytes:
        """The bytes as the statistics take them."""
        return data.translate(load().ebcdic_to_ascii) if self._is_ebcdic else data

    def _feed_slice(self, data: bytes) -> None:
        if self._awaits_first_slice:
            self._awaits_first_slice = False
            if may_declare(data, self.settings.media_type):
                self._declarations = DeclarationScanner(self.settings.media_type)
            if self._allows_escapes and may_be_escaped(data):
                self._escapes = EscapeProber(self.settings)
        while self._declarations and (end := self._declarations.feed(data)) is not None:
            self._sample(data[:end])
            if self.answer:
                return
            data = data[end:]
            self.settings = self.settings._replace(declaration=self._declarations.encoding)
            self.statistics = self.statistics and self.statistics.with_settings(self.settings)
        if self._declarations and self._declarations.done:
            self._declarations = None
        self._sample(data)

    def _sample(self, data: bytes) -> None:
        if self._escapes:
            self._escapes.feed(data)
            if name := self._escapes.encoding:
                self.answer = self.settings.answer(name, SURE, Evidence.CODING_SCHEME)
                return
            if self._escapes.done:
                self._escapes = None
        self.sampler.add(data)
        while self.answer is None and (block := self.sampler.next_block()):
            if not self._weigh(block):
                self.answer = BINARY
            elif self._may_stop():
                self.answer = self._best()

    def _may_stop(self) -> bool:
        statistics = self.statistics
        if statistics is None or (self.stop is not Stop.FOR_GOOD and statistics.is_sure()):
            return True
        if self.stop is Stop.WHEN_VERIFIABLE:
            is_single_byte = statistics.is_single_byte()
            enough = _tuning.ENOUGH_BLOCKS if is_single_byte else _tuning.TOO_MANY_BLOCKS
            if statistics.blocks >= enough:
                return True
        return statistics.may_stop()

    def _best(self) -> Detection:
        if self.statistics:
            answer = self.statistics.answer()
        else:
            answer = self.settings.answer("utf-8", SURE, Evidence.CODING_SCHEME)
        return (
            as_partial(answer) if self._is_partial or answer.encoding in self._refuted else answer
        )

    def _weigh(self, block: bytes, final: bool = False, may_be_cut: bool = False) -> bool:
        """Take in a block of evidence, and say whether the data may still be text."""
        has_utf8 = utf8.has_characters(block)
        if self.statistics is None:
            if self._takes_as_utf8(block, has_utf8, may_be_cut):
                return True
            self.statistics = new_statistics(self.settings, False)
            if self.utf8_bytes:
                self.statistics = self.statistics.credited(self.utf8_bytes)
                self._is_partial = True
        before = self.statistics
        statistics = self.statistics = before.extended(block, final, has_utf8 or block.isascii())
        if has_utf8 and statistics.is_single_byte() and _has_utf8_words(block):
            self._is_partial = True
        if self.stop is Stop.FOR_GOOD and not self._is_ebcdic:
            # No verifier follows, and scoring is more lenient than Python's codecs.
            name = statistics.codec()[0]
            whole = (before.unfinished() if before.readings else b"") + block
            if not decodes(statistics.seen if statistics.is_single_byte() else whole, name):
                self._refuted |= {name}
        return not statistics.is_binary(block)

    def _takes_as_utf8(self, block: bytes, has_utf8: bool, may_be_cut: bool) -> bool:
        mended = utf8.without_surrogates(block)
        has_pairs = mended != block
        is_expected = self.utf8_bytes or has_pairs or self.settings.expects_utf8()
        if not ((has_utf8 or is_expected) and self.settings.allows("utf-8")):
            return False
        valid, errors = utf8.survey(mended, may_be_cut)
        if not ((is_expected and not errors) or utf8.is_clearly_utf8(valid, errors)):
            return False
        self.utf8_bytes += len(utf8.high_bytes(valid))
        self.utf8_errors += errors + has_pairs
        self._is_partial = self.utf8_errors > 0
        return True


def _has_utf8_words(block: bytes) -> bool:
    words = [word for word in block.decode(errors="replace").split(" ") if "\ufffd" not in word]
    return utf8.is_unmistakable(" ".join(words).encode())
