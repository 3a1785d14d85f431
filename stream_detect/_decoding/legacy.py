"""The way of a legacy line: the fast path, or else emission, the filter and a writer's decision."""

from stream_detect._decoding.fast_path import FastPath
from stream_detect._decoding.filter import Belief, Filter
from stream_detect._decoding.hold_queue import RawLine
from stream_detect._decoding.modes import Stream
from stream_detect._decoding.writer import DECISIVE_LEAD, Writer
from stream_detect._encodings.readers import reader_for
from stream_detect._layout.scanning import count_high, first_high, piece
from stream_detect._model import parameters
from stream_detect._model.format import NEVER, UNIT
from stream_detect._model.model import UTF8, load
from stream_detect._probers.coding_scheme import scheme_of
from stream_detect._probers.emission import Scorer, scorer
from stream_detect._probers.inventory import Inventory
from stream_detect._probers.priors import Costs, priors_for
from stream_detect._probers.sample import new_memory
from stream_detect._result import Detection

#: Past this many, the writer with the smallest share of the recent lines is forgotten.
_MOST_WRITERS = 6
#: Scoring is slow, so after the first samples a stream must pay for each with so many bytes.
_FREE_SAMPLES, _BYTES_PER_SAMPLE = 512, 32
_FIRST_MIXTURE = round(parameters.FIRST_MIXTURE * UNIT)
_ODD_DECLARED_LINE = round(parameters.ODD_DECLARED_LINE * UNIT)
_ODD_LINE, _ODD_BYTE = round(parameters.ODD_LINE * UNIT), round(parameters.ODD_BYTE * UNIT)


class LegacyLines:
    def __init__(self, stream: Stream, is_ebcdic: bool) -> None:
        self._stream, self._is_ebcdic = stream, is_ebcdic
        self.priors = priors_for(self._stream.settings, is_ebcdic)
        self._model = load()
        model, is_mixed = self._model, self._stream.mixed
        self.filter = Filter(
            self.priors.costs, model.encoding_of, model.language_of, model.partners, is_mixed
        )
        self.writers: list[Writer] = []
        #: The writer of the latest line that was scored.
        self.latest: Writer | None = None
        self._known_words = new_memory()
        #: None until it is needed. It is outdated whenever a writer has changed.
        self._path: FastPath | None = None
        self._is_path_outdated = True
        #: How many samples have been scored, and the likeliest hypothesis of the latest.
        self._samples = self._latest_leader = 0
        #: The line whose first sample that was, if it has only been looked at.
        self._looked_at: RawLine | None = None

    def take_fitting(self, start: int, stop: int, is_one_line: bool, has_utf8: bool) -> bool:
        """Take the buffer's lines from `start` on, for as long as they fit one encoding."""
        stream, path = self._stream, self._fast_path()
        base, data = stream.buffer.base, stream.buffer.data
        utf8_prior = self.filter.utf8_cost() if has_utf8 else NEVER
        end = path.run(data, start, stop, is_one_line, utf8_prior)
        if end == start:
            return False
        stream.buffer.position = end
        if path.has_found_utf8():
            detection, lines = stream.settings.utf8_answer, piece(data, start, end)
            assert detection is not None
            self.filter.count_utf8(path.lines)
            stream.tally.add(detection, path.high_bytes)
            if stream.wants_text:
                stream.queue.add_text(base + start, lines, lines.decode(), detection)
        else:
            self._check_narrower_names(data, start, end)
            self._count_fitting(path).add_fitting(base, data, start, end, path.high_bytes)
        return True

    def changes_ascii(self) -> bool:
        """If so, ASCII is not to go out as it is, nor with whichever line comes next."""
        found = False
        for writer in self.writers:
            found |= writer.changes_ascii
        return found

    def take_ascii(self, end: int) -> bool:
        """Read the buffer's ASCII up to `end` as the latest writer would."""
        buffer = self._stream.buffer
        assert self.latest is not None
        self.latest.add_fitting(buffer.base, buffer.data, buffer.position, end, 0)
        buffer.position = end
        return True

    def take(self, line: RawLine) -> int:
        """Take a line, a sample at a time. Return where that ends: before any cut character."""
        data, start = line.data, line.start
        view = data.translate(self._model.ebcdic_to_ascii) if self._is_ebcdic else data
        may_fit = len(self.writers) > 0
        while start < len(data):
            end = self._take_rest(line, view, start) if may_fit else start
            if end == start:
                end = self._take_sample(line, view, start)
            if end == start:
                break
            start, may_fit = end, True
        self._check_narrower_names(data, line.start, start)
        return start

    def likeliest(self, line: RawLine) -> int:
        """Only look: a line's likeliest hypothesis."""
        if self._may_score(line):
            self._score(line, line.data, line.start, self.filter.predict())
            self._looked_at = line
        return self._latest_leader

    def lead_over_noise(self, line: RawLine) -> int:
        emission = self._score(line, line.data, line.start, self.filter.predict())
        return emission.lead_over_noise(self._latest_leader)

    def utf8_cost(self, has_utf8: bool) -> int:
        """The prior cost of UTF-8 for the next line, against legacy text."""
        if self.writers:
            cost = self.filter.utf8_cost()
            return cost if has_utf8 else max(cost, _FIRST_MIXTURE)
        return -_FIRST_MIXTURE if has_utf8 else self.priors.costs.values[UTF8]

    def is_holding(self) -> bool:
        found = False
        for writer in self.writers:
            found |= writer.is_holding()
        return found

    def release(self) -> None:
        """Stop waiting for evidence."""
        for writer in self.writers[:]:
            if writer.is_holding():
                is_odd_end = self._stream.has_ended and writer.holds_little()
                if is_odd_end and writer.sure_leader and self.filter.expects_one_writer():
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
            if writer.is_holding() and writer.weigh(None, self.filter.expects_one_writer()):
                self._release(writer)

    def guess(self) -> Detection | None:
        """For the latest line, if that is held."""
        writer = self.latest
        return writer.guess(self.priors) if writer is not None and writer.is_holding() else None

    def _take_rest(self, line: RawLine, view: bytes, start: int) -> int:
        """The fast path, for what is left of a line."""
        writer, end = self.latest, len(view)
        if first_high(view, start, end) < end:
            path = self._fast_path()
            if not path.fits_rest(view, start):
                return start
            writer = self._count_fitting(path)
        assert writer is not None
        writer.add_fitting(line.base, line.data, start, end, self._size(line.data, start, end))
        return end

    def _count_fitting(self, path: FastPath) -> Writer:
        writer = self.writers[path.index]
        was_in_doubt = writer.belief.may_be_noise()
        self.filter.count_fitting(writer.belief, path.lines, path.high_bytes)
        if was_in_doubt and not writer.is_holding():
            writer.describe(self.priors)
        return writer

    def _take_sample(self, line: RawLine, view: bytes, start: int) -> int:
        data, writer, end = line.data, self.latest, len(view)
        if writer is None or self._may_score(line) or not self._can_read(writer, view, start):
            if line is self._looked_at and start == line.start:
                emission = scorer()
            else:
                emission = self._score(line, view, start, self.filter.predict(start > line.start))
            writer = self.latest = self._writer_of(self._filtered(data, start, emission))
            writer.sample, end = emission.sample.words, emission.sample.end
        belief, self._is_path_outdated = writer.belief, True
        sure_of = writer.detection if belief.is_sure else None
        if belief.encoding < self._model.multi_byte_encodings:
            if end < len(data):
                end = scheme_of(belief.encoding).last_boundary(data, start, end)
            elif line.is_open:
                end = start + self.priors.reader(belief.encoding).decode(data[start:], False)[1]
        if end > start:
            writer.hold(line.base + start, piece(data, start, end), self._size(data, start, end))
        if writer.weigh(
            Inventory(self._model, piece(view, start, end)), self.filter.expects_one_writer()
        ):
            self._release(writer)
        if self._path is not None:
            is_same = sure_of and writer.detection and sure_of.encoding == writer.detection.encoding
            self._path.note_scored(bool(is_same) and belief.is_sure)
        return end

    def _score(self, line: RawLine, view: bytes, start: int, prior: Costs) -> Scorer:
        emission = scorer()
        # A known word would count again with each new one, but it may tell two writers apart.
        known = self._known_words if self.filter.expects_one_writer() else None
        self._latest_leader = emission.score(view, start, len(view), prior, not line.is_open, known)
        self._samples, self._looked_at = self._samples + 1, None
        return emission

    def _filtered(self, data: bytes, start: int, emission: Scorer) -> Belief:
        """Give the filter the sample that was scored, and return the belief about its writer."""
        leader = self._excuse_odd_line(data, start, emission, self._latest_leader)
        emission.allow_for_alphabets(leader)
        novelty = emission.sample.novelty(self._known_words)
        return self.filter.update(leader, emission.costs, novelty)

    def _may_score(self, line: RawLine) -> bool:
        """If not, a line is read like the one before, so that no peer can stall a server."""
        return self._samples < _FREE_SAMPLES + line.offset // _BYTES_PER_SAMPLE

    def _can_read(self, writer: Writer, view: bytes, start: int) -> bool:
        return Inventory(self._model, view[start:]).is_valid(writer.belief.encoding)

    def _check_narrower_names(self, data: bytes, start: int, end: int) -> None:
        """The model reads GB18030 for a caller's GBK, and so does not see what that lacks."""
        for name in self.priors.narrower_names:
            if reader_for(name).read(data[start:end], False)[2]:
                self._stream.tally.failing_names |= {name}

    def _excuse_odd_line(self, data: bytes, start: int, emission: Scorer, leader: int) -> int:
        """A sure or declared encoding that can read a line yields only to one that beats noise."""
        model, priors, sample = self._model, self.priors, emission.sample
        favourite = 0 if self.latest is None else self.latest.favourite()
        if not favourite and priors.declared and priors.declared[0] != model.encoding_of[leader]:
            hypotheses = model.hypotheses(priors.declared[0])
            favourite = priors.costs.cheapest(hypotheses)
        encoding = model.encoding_of[favourite]
        if not favourite or model.encoding_of[leader] == encoding:
            return leader
        if priors.reader(encoding).read(data[start : sample.end], False)[2]:
            return leader
        if encoding in priors.declared:
            return emission.excuse(favourite, _ODD_DECLARED_LINE)
        # To displace it, a rival must read the line as more than letters in no order.
        letters = count_high(sample.words, 0, len(sample.words))
        return emission.excuse(favourite, _ODD_LINE - _ODD_BYTE * letters)

    def _writer_of(self, belief: Belief) -> Writer:
        for writer in self.writers:
            if writer.belief is belief:
                return writer
        self._forget_rarest(None)
        writer = Writer(self._stream, self._model, belief)
        self.writers.append(writer)
        return writer

    def _forget_rarest(self, spared: Writer | None) -> None:
        """Make room for one more writer."""
        if len(self.writers) >= _MOST_WRITERS:
            others = [writer for writer in self.writers if writer is not spared]
            lines = [writer.belief.lines for writer in others]
            rarest = others[lines.index(min(lines))]
            if rarest.is_holding():
                rarest.release(self.priors)
            self.writers.remove(rarest)
            self.filter.forget(rarest.belief)

    def _release(self, writer: Writer) -> None:
        if writer.former_leader():
            belief = self.filter.branch(writer.belief, writer.former_leader())
            former = Writer(self._stream, self._model, belief)
            writer.hand_over(former)
            self._forget_rarest(writer)
            self.writers.append(former)
        writer.release(self.priors)
        self._is_path_outdated = True

    def _fast_path(self) -> FastPath:
        if self._path is None:
            line_ends = b"" if self._is_ebcdic else self._stream.buffer.line_ends
            self._path = FastPath(line_ends, self._stream.window)
        if self._is_path_outdated:
            self._path.fits = []
            for writer in self.writers:
                self._path.fits.append(writer.fit(self._path.line_ends))
            self._is_path_outdated = False
        return self._path

    def _size(self, data: bytes, start: int, end: int) -> int:
        return end - start if self._is_ebcdic else count_high(data, start, end)
