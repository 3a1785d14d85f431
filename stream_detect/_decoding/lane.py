"""The legacy text of one writer: held while its encoding is in doubt, passed on when it is not."""

from stream_detect._decoding.line_ends import next_line
from stream_detect._decoding.output import Output, Piece
from stream_detect._encodings.readers import Reader, reader_for
from stream_detect._encodings.stateless import single_byte_reader
from stream_detect._hints import Settings
from stream_detect._model import load
from stream_detect._probers.binary import odd_controls
from stream_detect._probers.fresh import new_statistics
from stream_detect._probers.sampler import CONTEXT, Sampler, Unscored
from stream_detect._probers.utf8 import high_bytes
from stream_detect._result import Detection

#: Held text is weighed at each line end, and within a line after every so many bytes.
_STRETCH = 128
#: It is let go at this probability,
_SAFE = 0.9995
#: or at this one after so many blocks: a doubt that they have not cleared will stay.
_LIKELY, _PATIENCE = 0.9, 4


class Lane:
    def __init__(self, settings: Settings, ebcdic: bool, output: Output) -> None:
        self._output = output
        #: The evidence in complete blocks, and the same with that in the sampler.
        self._scored = self.statistics = new_statistics(settings, ebcdic)
        self._sampler = Sampler()
        self._passed = Unscored()
        self.high_bytes = 0
        #: Stops at the first byte that has to be held.
        self._reader = self._cautious_reader()
        self.is_settled = False
        self._settled_at = 0

        self._held: list[Piece] = []
        #: Bytes that are being gathered for weighing, or else an unfinished character.
        self._stretch = b""
        self._is_current = self._is_holding = self._after_junk = False
        #: A control that the text has not had so far may be the start of binary data.
        self._new_controls = odd_controls(bytes(range(128)))
        self._recent = b""
        #: The stream offset just past what we have been given.
        self._offset = 0

    @property
    def hold_start(self) -> int | None:
        if self._held:
            return self._held[0].offset
        return self._offset - len(self._stretch) if self._is_holding else None

    @property
    def result(self) -> Detection:
        statistics = self.statistics
        return (statistics if statistics.readings else statistics.extended(b"")).answer()

    def declare(self, settings: Settings) -> None:
        self._scored = self._scored.with_settings(settings)
        self.statistics = self.statistics.with_settings(settings)

    def enter(self, context: bytes, offset: int) -> None:
        """The stream comes to this lane, at `offset`, after the ASCII `context`."""
        self._offset, self._recent, self._is_current = offset, context, True
        if self._is_holding:
            self._sampler.add(b"\n" + context)

    def leave(self) -> None:
        """The stream goes elsewhere, or ends: no character can be finished any more."""
        self._is_current = False
        if self._stretch:
            if not self._is_holding:
                self._start_holding()
            self._weigh()

    def take(self, data: bytes) -> int:
        """Take bytes until a hold begins or ends; return how many."""
        if not self._is_holding:
            return self._pass(data)
        room = _STRETCH - len(self._stretch)
        end = next_line(self._as_ascii(data[:room]), 0, room)
        taken = data[: end or room]
        self._stretch += taken
        self._offset += len(taken)
        if end or len(self._stretch) == _STRETCH:
            self._weigh()
        return len(taken)

    def decide(self, settle: bool) -> None:
        """Release what is held, on the evidence that there is."""
        if self._is_holding and self._stretch:
            self._weigh()
        if self._is_holding:
            self._release(settle)

    def release_as_utf8(self) -> bool:
        """The stream has turned out to be UTF-8: so is what is held, if all was valid."""
        if self._held and self.statistics.is_utf8:
            for piece in self._held:
                piece.decode(reader_for("utf-8"), "utf-8", True)
            return True
        return False

    def _pass(self, data: bytes) -> int:
        unfinished = len(self._stretch)
        data, start = self._stretch + data, self._offset - unfinished
        text, end, fault = self._reader.read(data, False)
        self._output.add_text(text)
        self._recent = (self._recent + data[max(end - CONTEXT, 0) : end])[-CONTEXT:]
        if self.is_settled and self.statistics.is_single_byte():
            self._passed.add(self._as_ascii(data[:end]))
        else:
            self._passed.count += 2 * (end - len(text))
        stop = max(end, unfinished) if fault else len(data)
        self._stretch, self._offset = data[end:stop], start + stop
        if fault:
            self._start_holding()
        return stop - unfinished

    def _start_holding(self) -> None:
        self._is_holding = True
        context = self._as_ascii(self._recent)
        if self.statistics.readings:
            self._scored = self._scored.credited(self._passed.count, self._passed.values)
            self.high_bytes += self._passed.count
            if not (context.isascii() or self.statistics.is_single_byte()):
                # It may begin in the middle of a character.
                context = b""
        self._passed = Unscored()
        self._sampler.add(context)

    def _weigh(self) -> None:
        stretch, self._stretch = self._stretch, b""
        offset, evidence = self._offset - len(stretch), self._as_ascii(stretch)
        self._recent = (self._recent + stretch)[-CONTEXT:]
        if not evidence.isascii() and self._is_junk(evidence):
            self._output.add_bytes(stretch, offset, reader_for("ascii"), "ascii", True)
            if not self._held:
                self._is_holding, self._sampler, self._recent = False, Sampler(), b""
            return
        self._new_controls = self._new_controls.translate(None, evidence)
        last = self._held[-1] if self._held else None
        if last and last.offset + len(last.data) == offset:
            last.data += stretch
        else:
            self._held.append(Piece(bytearray(stretch), offset))
            self._output.queue.append(self._held[-1])
        self._sampler.add(evidence)
        if evidence.isascii() and last:
            return
        self.high_bytes += len(high_bytes(evidence))
        while block := self._sampler.next_block():
            self._scored = self._scored.extended(block)
        self.statistics = self._scored.extended(self._sampler.rest(), not self._is_current)
        has_waited = self.statistics.blocks - self._settled_at > _PATIENCE
        probability = self.statistics.probability(self.statistics.readings[0])
        # While it is all valid UTF-8, what comes next says more than the statistics can.
        is_decidable = has_waited or not self.statistics.is_utf8
        if is_decidable and probability >= (_LIKELY if has_waited else _SAFE):
            self._release(settle=True)

    def continues_junk(self, data: bytes) -> bool:
        return self._after_junk and bool(odd_controls(data))

    def _is_junk(self, evidence: bytes) -> bool:
        if self.continues_junk(evidence):
            return True
        if self._after_junk or len(set(odd_controls(evidence))) > 1:
            alone = new_statistics(self.statistics.settings, self.statistics.ebcdic)
            self._after_junk = alone.extended(evidence).is_noise()
        return self._after_junk

    def _release(self, settle: bool) -> None:
        statistics = self.statistics
        reader, name = self._plain_reader()
        for piece in self._held:
            is_open = self._is_current and piece.offset + len(piece.data) == self._offset
            consumed = piece.decode(reader, name, not is_open)
            self._stretch = bytes(piece.data[consumed:])
        self._recent = self._recent[: max(len(self._recent) - len(self._stretch), 0)]
        self._held, self._is_holding, self._sampler = [], False, Sampler()
        self._scored = self.statistics = statistics.restarted(forget_words=settle)
        self.is_settled = settle
        self._settled_at = statistics.blocks if settle else self._settled_at
        if not settle:
            self._reader = self._cautious_reader()
        elif statistics.is_single_byte():
            doubtful = statistics.doubtful_bytes() + self._new_controls
            self._reader = self._stopping_at(doubtful, *statistics.codec())
        else:
            self._reader = reader

    def _plain_reader(self) -> tuple[Reader, str]:
        name, browser = self.statistics.codec()
        return reader_for(name, browser=browser), name

    def _cautious_reader(self) -> Reader:
        """Passes only what all the candidates read alike."""
        name = "cp1140" if self.statistics.ebcdic else "ascii"
        return self._stopping_at(bytes(range(128, 256)), name, False)

    def _stopping_at(self, doubtful: bytes, name: str, browser: bool) -> Reader:
        if self.statistics.ebcdic:
            doubtful = bytes(b for b, to in enumerate(load().ebcdic_to_ascii) if to in doubtful)
        return single_byte_reader(name, browser, doubtful)

    def _as_ascii(self, data: bytes) -> bytes:
        return data.translate(load().ebcdic_to_ascii) if self.statistics.ebcdic else data
