"""UTF-8 or legacy text? A line may be either, damaged UTF-8, or some of each.

Each cluster of high bytes has a cost as UTF-8, damage included, and a cost as legacy text. Going
from one to the other has a cost too, and the cheapest path through the line is its reading. So a
legacy word that is valid UTF-8 by luck stays with its neighbours, as does a short word of UTF-8.
"""

from stream_detect._decoding.hold_queue import RawLine
from stream_detect._encodings.patterns import compiled
from stream_detect._layout.scanning import first_high, piece
from stream_detect._model import parameters
from stream_detect._model.format import NEVER, UNIT
from stream_detect._model.model import UTF8, load
from stream_detect._probers.coding_scheme import scheme_of
from stream_detect._probers.distribution import distribution_of
from stream_detect._probers.sequences import sequence_model
from stream_detect._probers.utf8 import is_convincing, is_cut, may_have_surrogates, valid_end, words
from stream_detect._probers.words import word_model

#: A character that is spelled as two surrogates, as Java and MySQL do (CESU-8).
SURROGATE_PAIR = rb"\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]"
_STAND_IN = "——".encode()
_FIELD_SEPARATOR = rb"[\0-\x1f\":;=|<>()\[\]/\\']|,(?! )| - "
#: A length limit cuts a field's end, so no word or punctuation of the same sentence follows.
_MORE_TEXT = rb"['-]?[A-Za-z]|,? [A-Za-z\x80-\xff]|[?!]|\.(?!\.)"

_FIRST_MIXTURE = round(parameters.FIRST_MIXTURE * UNIT)
_FOREIGN_WORD = round(parameters.FOREIGN_WORD * UNIT)
_CUT_CHARACTER = round(parameters.CUT_CHARACTER * UNIT)
_STRAY_BYTE = round(parameters.STRAY_BYTE * UNIT)
_RARE_TEXT_BYTE = round(parameters.RARE_TEXT_BYTE * UNIT)
_SWITCH_AT_FIELD = round(parameters.SWITCH_AT_FIELD * UNIT)
_SWITCH_IN_FIELD = round(parameters.SWITCH_IN_FIELD * UNIT)


class _Cluster:
    """High bytes, and the ASCII bytes among them that could be trail bytes."""

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        #: Its cost as UTF-8, as UTF-8 that stands beside legacy text, and as legacy text.
        self.as_utf8 = self.beside_legacy = self.as_legacy = 0


class Scales:
    """Weighs one line as UTF-8 against a legacy hypothesis, given what the stream has shown."""

    def __init__(self, line: RawLine, hypothesis: int) -> None:
        self._model, self._hypothesis = load(), hypothesis
        self._encoding = self._model.encoding_of[self._hypothesis]
        self._data, self._start = without_surrogates(line.data), line.start
        #: The prior costs of that hypothesis and of UTF-8.
        self.legacy_prior = self.utf8_prior = 0
        #: Whether there has been much UTF-8; any earlier on the same line; and any legacy text,
        #: whose language UTF-8 is then likely to be in.
        self.expects_utf8 = self.follows_utf8 = self.has_legacy = False
        #: How many bytes the last character that was cut still lacks.
        self.owed = 0

    def utf8_lead(self) -> int:
        """By how much the line is likelier all UTF-8 than all legacy text."""
        lead = self.legacy_prior - self.utf8_prior
        for cluster in self._weighed_clusters():
            lead += cluster.as_legacy - self._among_utf8(cluster)
        return lead

    def legacy_parts(self) -> list[tuple[int, int]]:
        """Which parts of the line are legacy text. The rest is UTF-8, damaged or not."""
        clusters = self._weighed_clusters()
        all_utf8 = self.utf8_prior + _FIRST_MIXTURE * (not self.expects_utf8)
        all_legacy = self.legacy_prior
        for cluster in clusters:
            all_utf8 += self._among_utf8(cluster)
            all_legacy += cluster.as_legacy
        if self.follows_utf8:
            all_legacy += self._switch_cost(clusters, 0)
        cost, path = self._cheapest_path(clusters)
        if min(all_utf8, all_legacy) <= self.legacy_prior + max(self.utf8_prior, 0) + cost:
            return [] if all_utf8 <= all_legacy else [(self._start, len(self._data))]
        # A part takes in the ASCII after it, which has its last trail byte, and tells its language.
        bounds, is_in_part = [], False
        for index, cluster in enumerate(clusters):
            if path >> index & 1 != is_in_part:
                bounds.append(cluster.start)
                is_in_part = not is_in_part
        return list(zip(bounds[::2], [*bounds[1::2], len(self._data)], strict=False))

    def utf8_saving(self, found: list[tuple[int, int]]) -> int:
        """The most that reading some of its words as UTF-8 could save. It is quick to find."""
        saving = 0
        for start, end in found:
            word = _Cluster(start, end)
            self._weigh(word, False)
            saving += max(word.as_legacy - word.beside_legacy, 0)
        return saving

    def _among_utf8(self, cluster: _Cluster) -> int:
        return cluster.beside_legacy if self.has_legacy else cluster.as_utf8

    def _weighed_clusters(self) -> list[_Cluster]:
        clusters, is_cjk_text = _clusters(self._data, self._start), self._is_cjk_text()
        for cluster in clusters:
            self._weigh(cluster, is_cjk_text)
        cluster = clusters[0]
        if self.owed and _trail_bytes(self._data, cluster.start) == self.owed:
            # It opens with the rest of the character that the line before cut.
            cluster.beside_legacy = cluster.as_utf8 = cluster.as_utf8 - self.owed * _STRAY_BYTE
        return clusters

    def _weigh(self, cluster: _Cluster, is_cjk_text: bool) -> None:
        word = _word(self._data, cluster.start, cluster.end)
        text = word.decode("utf-8", "ignore")
        in_any_language = distribution_of(UTF8).unicode_cost(text)
        cost = self._as_cut_utf8(word, cluster.end)
        if cost == NEVER:
            cost = in_any_language + _STRAY_BYTE * (len(word) - len(text.encode("utf-8")))
        as_native = cost if text.isascii() else cost - in_any_language + self._as_native(text)
        is_foreign = not self.expects_utf8 and (is_cjk_text or _has_other_script(text))
        cluster.as_utf8 = min(cost, as_native)
        cluster.beside_legacy = min(cost + _FOREIGN_WORD * is_foreign, as_native)
        cluster.as_legacy = self._as_legacy(word)
        if is_cjk_text:
            # Lists of names and dictionaries are full of characters that the model finds rare.
            cluster.as_legacy = min(cluster.as_legacy, _RARE_TEXT_BYTE * (len(word) - 1))

    def _as_cut_utf8(self, word: bytes, end: int) -> int:
        """Its cost if a length limit has cut its last character."""
        stop = len(word) - 1
        whole = valid_end(word, 0, stop)
        if not is_cut(word, whole, stop):
            return NEVER
        has_shown_utf8 = self.expects_utf8 or whole > 1 or self._is_utf8_up_to(end - (stop - whole))
        if not has_shown_utf8 or compiled(_MORE_TEXT).match(self._data, end):
            return NEVER
        cost = _CUT_CHARACTER + distribution_of(UTF8).unicode_cost(word[:whole].decode("utf-8"))
        # A character is likely to start as others beside it do. The pairs know no emoji.
        is_likely = word[whole] in word[:whole] or word.startswith(b"\xf0\x9f", whole)
        if is_likely or self.follows_utf8:
            return cost
        pairs = sequence_model()
        return cost + pairs.cost(UTF8, word[whole - 1 : stop])

    def _is_utf8_up_to(self, index: int) -> bool:
        data, start = self._data, self._start
        return first_high(data, start, index) < index == valid_end(data, start, index)

    def _as_legacy(self, word: bytes) -> int:
        if self._hypothesis >= self._model.multi_byte_hypotheses:
            pairs = sequence_model()
            return pairs.cost(self._hypothesis, word)
        return self._as_characters(scheme_of(self._encoding).characters(word, len(word)))

    def _as_native(self, text: str) -> int:
        """What a word costs in the hypothesis's language."""
        if self._hypothesis < self._model.multi_byte_hypotheses:
            return self._as_characters(text)
        word = text.encode(self._model.names[self._encoding], "ignore")
        return self._as_legacy(word) if len(word) == len(text) else NEVER

    def _as_characters(self, text: str) -> int:
        pairs, hypothesis = word_model(), self._hypothesis
        return distribution_of(hypothesis).cost(text) + pairs.cjk_correction(hypothesis, text)

    def _is_cjk_text(self) -> bool:
        """Whether the line has only whole words of the stream's one encoding, a multi-byte one."""
        is_multi_byte = self._encoding < self._model.multi_byte_encodings
        if self.expects_utf8 or not (self.has_legacy and is_multi_byte):
            return False
        start = max(first_high(self._data, self._start, len(self._data)) - 1, 0)
        return scheme_of(self._encoding).has_only_whole_words(self._data, start)

    def _switch_cost(self, clusters: list[_Cluster], index: int) -> int:
        """Of a change of encoding before a cluster. Writers join fields, more than words."""
        cluster = clusters[index]
        start = cluster.start
        while start and self._data[start - 1] < 128:
            start -= 1
        is_field = compiled(_FIELD_SEPARATOR).search(self._data, start, cluster.start)
        return _SWITCH_AT_FIELD if is_field else _SWITCH_IN_FIELD

    def _cheapest_path(self, clusters: list[_Cluster]) -> tuple[int, int]:
        """Viterbi's algorithm: the least cost, and a bit for each cluster that is legacy text."""
        in_utf8, in_legacy = 0, self._switch_cost(clusters, 0) if self.follows_utf8 else 0
        utf8_path = legacy_path = 0
        for index, cluster in enumerate(clusters):
            switch = self._switch_cost(clusters, index) if index else NEVER
            if in_legacy + switch < in_utf8:
                in_utf8, utf8_path = in_legacy + switch, legacy_path
            elif in_utf8 + switch < in_legacy:
                in_legacy, legacy_path = in_utf8 + switch, utf8_path
            # A second encoding is no excuse for a word that the first reads badly.
            may_be_utf8 = self.expects_utf8 or words(self._data, cluster.start, cluster.end)
            in_utf8 += cluster.beside_legacy if may_be_utf8 else NEVER
            in_legacy, legacy_path = in_legacy + cluster.as_legacy, legacy_path | 1 << index
        return (in_utf8, utf8_path) if in_utf8 <= in_legacy else (in_legacy, legacy_path)


def without_surrogates(data: bytes) -> bytes:
    """The data as evidence, of the same length: a pair of surrogates is two sure characters."""
    return compiled(SURROGATE_PAIR).sub(_STAND_IN, data) if may_have_surrogates(data) else data


def without_utf8(line: RawLine) -> RawLine:
    """The line with spaces for its valid clusters, which would mislead as to the rest."""
    data = without_surrogates(line.data)
    blanked = bytearray(data)
    for cluster in _clusters(data, line.start):
        if valid_end(data, cluster.start, cluster.end) == cluster.end:
            for index in range(cluster.start, cluster.end):
                blanked[index] = 32
    if blanked == line.data:
        return line
    return RawLine(bytes(blanked), line.start, line.base, line.is_open)


def _clusters(data: bytes, start: int) -> list[_Cluster]:
    clusters, stop = [], len(data)
    while (start := first_high(data, start, stop)) < stop:
        end = start
        while end < stop and (data[end] >= 128 or _may_be_trail_byte(data, end)):
            end += 1
        # Scripts without spaces may go from UTF-8 to legacy text inside a run of high bytes.
        whole = valid_end(data, start, end)
        if end - whole > 3 and is_convincing(data, start, whole):
            clusters.append(_Cluster(start, whole))
            start = whole
        clusters.append(_Cluster(start, end))
        start = end
    return clusters


def _may_be_trail_byte(data: bytes, at: int) -> bool:
    """For ASCII that follows a high byte: whether it stands alone before another."""
    is_in_range = 48 <= data[at] <= 57 or 64 <= data[at] <= 126
    return is_in_range and at + 1 < len(data) and data[at + 1] >= 128


def _trail_bytes(data: bytes, start: int) -> int:
    """How many bytes from `start` on could only continue a character of UTF-8."""
    end = start
    while end < len(data) and data[end] >> 6 == 2:
        end += 1
    return end - start


def _word(data: bytes, start: int, end: int) -> bytes:
    """A cluster with a byte on each side. A rule counts as two of its characters, and no more."""
    word, at = _neighbour(data, start - 1), start + 4
    while at + 1 < end:
        if (
            data[at] == data[at - 2] == data[at - 4]
            and data[at + 1] == data[at - 1] == data[at - 3]
        ):
            word, start = word + data[start:at], at + 2
        at = max(at + 1, start)
    return word + piece(data, start, end) + _neighbour(data, end)


def _neighbour(data: bytes, at: int) -> bytes:
    return piece(data, at, at + 1) if 0 <= at < len(data) and 32 <= data[at] <= 126 else b" "


def _has_other_script(text: str) -> bool:
    """Whether there is anything but Latin letters, symbols and emoji."""
    for character in text:
        is_emoji = "\U0001f000" <= character <= "\U0001ffff"
        if "\u0180" <= character < "\u1e00" or (character >= "\u2e80" and not is_emoji):
            return True
    return False
