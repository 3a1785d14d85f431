"""The way of a legacy line: the fast path, or else emission, the filter and a writer's decision."""

import cython
from cython import Py_ssize_t as Index

from stream_detect._decoding.fast_path import AS_UTF8, FastPath
from stream_detect._decoding.filter import Belief, Filter
from stream_detect._decoding.hold_queue import Line
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.writer import DECISIVE_LEAD, SAFE, Writer, reader_of
from stream_detect._encodings.readers import reader_for
from stream_detect._layout.scanning import count_high, first_high
from stream_detect._model import UTF8, Model, load, parameters
from stream_detect._model.format import EVERYDAY, UNIT
from stream_detect._probers.coding_scheme import coding_schemes
from stream_detect._probers.emission import scorer
from stream_detect._probers.inventory import Inventory
from stream_detect._probers.priors import Priors, priors_for
from stream_detect._probers.sample import MEMORY_SIZE
from stream_detect._result import Detection

#: Past this many, the writer with the smallest share of the recent lines is forgotten.
_MOST_WRITERS = 6


@cython.final
@cython.cclass
class LegacyLines:
    priors: Priors = cython.declare(object, visibility="readonly")
    filter: Filter = cython.declare(object, visibility="readonly")
    writers: list[Writer] = cython.declare(list, visibility="readonly")
    #: The writer of the latest line that was scored.
    latest: Writer | None = cython.declare(object, visibility="readonly")

    _stream: Stream
    _model: Model
    _is_ebcdic: bool
    _known_words: bytearray
    #: None until it is needed. It is outdated whenever a writer has changed.
    _path: FastPath | None
    _is_path_outdated: bool

    def __init__(self, stream: Stream, is_ebcdic: bool) -> None:
        self._stream, self._is_ebcdic = stream, is_ebcdic
        self.priors = priors_for(stream.settings, is_ebcdic)
        self._model = model = load()
        self.filter = Filter(
            self.priors.costs, model.encoding_of, model.languages, model.partners, stream.mixed
        )
        self.writers, self.latest, self._path = [], None, None
        self._is_path_outdated = True
        self._known_words = bytearray(MEMORY_SIZE)

    def take_fitting(self, start: Index, stop: Index, is_one_line: bool, has_utf8: bool) -> bool:
        """Take the buffer's lines from `start` on, for as long as they fit one encoding."""
        stream = self._stream
        buffer, path = stream.buffer, self._fast_path()
        data = buffer.data
        end = path.run(data, start, stop, is_one_line, has_utf8)
        if end == start:
            return False
        buffer.position = end
        if path.index == AS_UTF8:
            detection = stream.settings.utf8_answer
            assert detection
            self.filter.count_utf8(path.lines)
            stream.tally.add(detection, path.high_bytes)
            stream.add_bytes(buffer.base + start, data[start:end], reader_for("utf-8"), detection)
        else:
            writer = self.writers[path.index]
            self.filter.count_fitting(writer.belief, path.lines, path.high_bytes)
            self._check_narrower_names(data[start:end])
            writer.add_fitting(buffer.base + start, data[start:end], path.high_bytes, self.priors)
        return True

    @property
    def changes_ascii(self) -> bool:
        """If so, ASCII is not to go out as it is, nor with whichever line comes next."""
        return True in [writer.changes_ascii for writer in self.writers]

    def take_ascii(self, end: Index) -> bool:
        """Read the buffer's ASCII up to `end` as the latest writer would."""
        buffer, writer = self._stream.buffer, self.latest
        assert writer
        writer.add_fitting(buffer.offset, buffer.data[buffer.position : end], 0, self.priors)
        buffer.position = end
        return True

    def take(self, line: Line) -> int:
        """Take a line, a sample at a time. Return where that ends: before any cut character."""
        data: bytes = line.data
        start: Index = line.start
        view = data.translate(self._model.ebcdic_to_ascii) if self._is_ebcdic else data
        # The buffer's lines have been tried on the fast path already.
        may_fit = self._is_ebcdic and bool(self.writers)
        while start < len(data):
            end = self._take_rest(data, view, start, line.base) if may_fit else start
            if end == start:
                end = self._take_sample(line, view, start)
            if end == start:
                break
            start, may_fit = end, True
        self._check_narrower_names(data[line.start : start])
        return start

    def likeliest(self, line: Line, is_shown: bool = False) -> tuple[int, int, int]:
        """Only look: a line's likeliest hypothesis, its prior cost, and its lead over noise.

        With `is_shown`, it is the leading hypothesis of one of the writers, if there are any.
        """
        prior, emission = self.filter.predict(), scorer()
        hypothesis = emission.score(line.data, line.start, len(line.data), prior, not line.is_open)
        if is_shown and self.writers:
            leaders = [writer.belief.leader for writer in self.writers]
            hypothesis = min([(prior[h] + emission.costs[h], h) for h in leaders])[1]
        return hypothesis, prior[hypothesis], emission.lead_over_noise(hypothesis)

    def utf8_cost(self, has_utf8: bool) -> int:
        """The prior cost of UTF-8 for the next line, against legacy text."""
        mixture = round(parameters.FIRST_MIXTURE * UNIT)
        if self.writers:
            return self.filter.utf8_cost() if has_utf8 else max(self.filter.utf8_cost(), mixture)
        return -mixture if has_utf8 else self.priors.costs[UTF8]

    @property
    def is_holding(self) -> bool:
        return True in [writer.is_holding for writer in self.writers]

    def release(self) -> None:
        """Stop waiting for evidence."""
        for writer in self.writers[:]:
            if writer.is_holding:
                is_odd_end = self._stream.has_ended and writer.sure_leader and writer.holds_little
                if is_odd_end and self.filter.expects_one_writer:
                    # No more lines will come to bear out a second encoding.
                    self.filter.doubt_all_but(writer.belief, writer.own_encodings(), DECISIVE_LEAD)
                    writer.weigh(None, True)
                self._release(writer)

    def declare(self) -> None:
        """The document has named an encoding."""
        self.priors = priors_for(self._stream.settings, self._is_ebcdic)
        self.filter.change_traffic(self.priors.costs)
        self._is_path_outdated = True
        for writer in self.writers[:]:
            if writer.is_holding and writer.weigh(None, self.filter.expects_one_writer):
                self._release(writer)

    def guess(self) -> Detection | None:
        """For the latest line, if that is held."""
        writer = self.latest
        return writer.guess(self.priors) if writer and writer.is_holding else None

    def is_settled(self) -> bool:
        """Whether the latest writer's rivals also agree on the letters that are yet to come."""
        belief = self.latest.belief if self.latest else None
        if not (belief and belief.is_sure):
            return False
        model = self._model
        if belief.encoding < model.multi_byte_encodings:
            return True
        roles = model.row("roles", belief.leader)
        letters = Inventory(bytes([byte for byte in range(128, 256) if roles[byte] == EVERYDAY]))
        return belief.share(letters.alike(belief.encoding)) >= SAFE

    @cython.cfunc
    def _take_rest(self, data: bytes, view: bytes, start: Index, base: int) -> int:
        """The fast path, for what is left of a line."""
        writer, end = self.latest, len(data)
        if first_high(view, start, end) < end:
            path = self._fast_path()
            if path.run(view, start, end, True, False) < end:
                return start
            writer = self.writers[path.index]
            self.filter.count_fitting(writer.belief, 1, path.high_bytes)
        assert writer
        writer.add_fitting(base + start, data[start:], self._size(data, start, end), self.priors)
        return end

    @cython.cfunc
    def _take_sample(self, line: Line, view: bytes, start: Index) -> int:
        data, base, is_open = line.data, line.base, line.is_open
        emission, prior = scorer(), self.filter.predict(start > line.start)
        sample = emission.sample
        leader = emission.score(view, start, len(view), prior, not is_open)
        if self.writers or self.priors.declared:
            leader = self._excuse_odd_line(data[start : sample.end], leader)
        emission.allow_for_alphabets(leader)
        belief = self.filter.update(leader, emission.costs, sample.novelty(self._known_words))
        writer = self.latest = self._writer_of(belief)
        sure_of = writer.detection if belief.is_sure else None
        writer.sample, self._is_path_outdated = sample.words, True

        end = sample.end
        if belief.encoding < self._model.multi_byte_encodings:
            if end < len(data):
                end = coding_schemes()[belief.encoding].last_boundary(data, start, end)
            elif is_open:
                end = start + reader_of(belief.encoding, self.priors).decode(data[start:], False)[1]
        if end > start:
            writer.hold(base + start, data[start:end], self._size(data, start, end))
        if writer.weigh(Inventory(view[start:end]), self.filter.expects_one_writer):
            self._release(writer)
        if self._path:
            is_same = sure_of and writer.detection and sure_of.encoding == writer.detection.encoding
            self._path.note_scored(bool(is_same) and belief.is_sure)
        return end

    @cython.cfunc
    def _check_narrower_names(self, data: bytes) -> cython.void:
        """The model reads GB18030 for a caller's GBK, and so does not see what that lacks."""
        for name in self.priors.narrower_names:
            if reader_for(name).read(data, False)[2]:
                self._stream.tally.failing_names.add(name)

    def _excuse_odd_line(self, data: bytes, leader: int) -> int:
        """A sure or declared encoding that can read a line yields only to one that beats noise."""
        model, priors, writer = self._model, self.priors, self.latest
        if writer and writer.favourite:
            # To displace it, a rival must read the line as more than letters in no order.
            letters = count_high(scorer().sample.words, 0, len(scorer().sample.words))
            favourite, most = (
                writer.favourite,
                parameters.ODD_LINE - parameters.ODD_BYTE * letters,
            )
        elif priors.declared:
            favourite = min(model.hypotheses(priors.declared[0]), key=priors.costs.__getitem__)
            most = parameters.ODD_DECLARED_LINE
        else:
            return leader
        encoding = model.encoding_of[favourite]
        if model.encoding_of[leader] == encoding:
            return leader
        if encoding in priors.declared:
            most = parameters.ODD_DECLARED_LINE
        if reader_of(encoding, priors).read(data, False)[2]:
            return leader
        return scorer().excuse(favourite, round(most * UNIT))

    def _writer_of(self, belief: Belief) -> Writer:
        for writer in self.writers:
            if writer.belief is belief:
                return writer
        self._forget_rarest(None)
        self.writers.append(Writer(self._stream, belief))
        return self.writers[-1]

    def _forget_rarest(self, spared: Writer | None) -> None:
        """Make room for one more writer."""
        if len(self.writers) >= _MOST_WRITERS:
            others = [writer for writer in self.writers if writer is not spared]
            rarest = min(others, key=lambda writer: writer.belief.lines)
            if rarest.is_holding:
                rarest.release(self.priors)
            self.writers.remove(rarest)
            self.filter.forget(rarest.belief)

    @cython.cfunc
    def _release(self, writer: Writer) -> cython.void:
        if former_leader := writer.former_leader():
            former = Writer(self._stream, self.filter.branch(writer.belief, former_leader))
            writer.hand_over(former)
            self._forget_rarest(writer)
            self.writers.append(former)
        writer.release(self.priors)
        self._is_path_outdated = True

    @cython.cfunc
    def _fast_path(self) -> FastPath:
        if self._is_path_outdated:
            line_ends = b"" if self._is_ebcdic else self._stream.buffer.line_ends
            self._path = self._path or FastPath(line_ends, self._stream.window)
            tests = [writer.fit(line_ends) for writer in self.writers]
            self._path.use([fit for fit, _ in tests], [name for _, name in tests])
            self._is_path_outdated = False
        assert self._path
        return self._path

    @cython.cfunc
    def _size(self, data: bytes, start: Index, end: Index) -> int:
        return end - start if self._is_ebcdic else count_high(data, start, end)
