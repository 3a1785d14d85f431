"""Picks the evidence out of a line: the words that have high bytes, and the ASCII words near them.

Repetition is no new evidence. Counted each time, one odd word would outvote any prior. So a word
counts once in a sample, and a stream remembers which words it has had.
"""

from array import array

from stream_detect._layout.scanning import first_high
from stream_detect._model import parameters

#: A sample ends at whichever of these it reaches first, which bounds the work of scoring it.
_MOST_HIGH_BYTES = 48
_MOST_BYTES = 256
#: A stream's memory of words has so many slots, of one byte each.
_MEMORY_SIZE = 512
#: A run that repeats with a period of up to this many bytes counts twice, and no more.
_LONGEST_PERIOD = 6
_CONTEXT = parameters.CONTEXT_BYTES
_ROW_BYTES = parameters.ROW_BYTES
#: These end a word, and are no part of any multi-byte character.
_BREAKS = bytes(byte <= 32 or byte in b',"/' for byte in range(256))
#: A word also ends after one of these, so that markup and other fields are no part of it. But
#: between high bytes, it may be half of a character.
_MARKS = bytes(32 < byte < 127 and not chr(byte).isalnum() and byte != 39 for byte in range(256))
_BITS_32 = 0xFFFFFFFF


class Sample:
    """Scratch space for one thread. `take` replaces what it held."""

    def __init__(self) -> None:
        #: The words with high bytes, and the ASCII ones. A space stands before and after each.
        self.words = self.context = b""
        #: Where in the line the sample ends, and whether that may be inside a character.
        self.end, self.is_cut = 0, False
        self._word = bytearray(2 * _MOST_BYTES)
        self._words = bytearray(b" " * 2 * _MOST_BYTES)
        self._context = bytearray(b" " * 2 * _MOST_BYTES)
        self._words_size = self._context_size = self._count = self._high_bytes = 0
        #: For each word so far: its hash, that of its series, and how many high bytes it has.
        self._keys = array("I", [0] * _MOST_BYTES)
        self._series = array("I", [0] * _MOST_BYTES)
        self._high_counts = array("i", [0] * _MOST_BYTES)
        #: A hash of the words in which all high bytes are alike.
        self._shape = 0

    def take(self, line: bytes, start: int, stop: int, memory: bytearray | None = None) -> None:
        """Sample `line[start:stop]`. What precedes `start` may serve as context if it is ASCII.

        The words in a stream's `memory` are left out, unless there are no others.
        """
        self._words_size = self._context_size = 1
        self._count = self._high_bytes = self._shape = 0
        self.is_cut = False
        at = start
        while at > 0 and start - at < _CONTEXT and line[at - 1] < 128:
            at -= 1
        high = first_high(line, at, stop)
        # ASCII counts up to here, and again from just before the next high byte.
        context_end = at
        while at < stop:
            if at >= context_end:
                at = max(at, high - _CONTEXT) if high < stop else stop
                context_end = high + 1
            elif _BREAKS[line[at]]:
                at = _skip_break(line, at, stop)
            elif self._is_full() and high < stop:
                break
            else:
                end = self._add_word(line, at, stop, high, memory)
                if end > high:
                    context_end = end + _CONTEXT
                    high = first_high(line, end, stop)
                at = end
                if self.is_cut:
                    break
        if memory is not None and not self._high_bytes:
            self.take(line, start, stop)
            return
        self.end = at if high < stop else stop
        words, context = self._words, self._context
        self.words = b" " + words[1 : self._words_size]
        self.context = b" " + context[1 : self._context_size]

    def novelty(self, memory: bytearray) -> float:
        """The share of the high bytes that are in words new to a stream. It now remembers them."""
        new = 0
        for word in range(self._count):
            high_count = self._high_counts[word]
            if high_count and not _recall(memory, self._keys[word]):
                is_entry = high_count <= 2 and _is_row(memory, self._series[word])
                new += 0 if is_entry else high_count
        # The rows of a table differ only in a few high bytes, and are not independent evidence.
        if self._high_bytes <= _ROW_BYTES and _is_row(memory, self._shape):
            return 0
        return new / max(self._high_bytes, 1)

    def _is_full(self) -> bool:
        size = self._words_size + self._context_size
        return self._high_bytes >= _MOST_HIGH_BYTES or size >= _MOST_BYTES - 2 * _CONTEXT

    def _add_word(
        self, line: bytes, start: int, stop: int, high: int, memory: bytearray | None
    ) -> int:
        """Add the word at `start` unless it is a repeat, and return where it ends.

        Long echoes are left out, so a rule is one short word, however long it is.
        """
        word, key, shape, lead = self._word, 0, 0, 0
        size = high_count = echoes = 0
        last_high = end = start
        while end < stop and not _BREAKS[line[end]]:
            byte = line[end]
            if size and (byte < 128 or not high_count) and _MARKS[line[end - 1]]:
                break
            if byte >= 128:
                last_high, period = end, _echo_period(line, start, end, stop)
                if period:
                    end, echoes = end + period, echoes + period
                    continue
                if high_count >= _MOST_HIGH_BYTES or size >= _MOST_BYTES - _CONTEXT:
                    self.is_cut = True
                    break
                lead, high_count = lead if high_count else byte, high_count + 1
            elif end - last_high > _CONTEXT and (high_count or end + _CONTEXT < high):
                break
            word[size], size, end = byte, size + 1, end + 1
            if 48 <= byte <= 57:
                # All numbers are alike, however long.
                if size > 1 and 48 <= word[size - 2] <= 57:
                    continue
                byte = 48
            shape = _hashed(shape, min(byte, 128))
            # What is left of a rule has an odd or an even length, and is the same word in both.
            if byte < 128 or size == 1 or word[size - 2] != byte:
                key = _hashed(key, byte)
        self.is_cut = self.is_cut or (end == stop and high_count > 0)
        # Words that differ only in the last of one or two high bytes are an alphabet or a row of
        # a code chart, of which two will do.
        series = _hashed(shape, lead if high_count == 2 else 0)
        is_repeat, entries = high_count > 0 and memory is not None and _knows(memory, key), 0
        for other in range(self._count):
            entries += 0 < high_count <= 2 and self._series[other] == series
            is_repeat = is_repeat or self._keys[other] == key
        if is_repeat or entries >= 2:
            self.is_cut = self.is_cut and end < stop
            return end
        self._keys[self._count], self._high_counts[self._count] = key, high_count + echoes
        self._series[self._count] = series
        self._count += 1
        if high_count:
            self._high_bytes += high_count + echoes
            self._shape = _hashed(self._shape ^ shape, 32)
            self._words_size = self._copy_word(size, self._words, self._words_size)
        elif self._words_size + self._context_size < _MOST_BYTES:
            self._context_size = self._copy_word(size, self._context, self._context_size)
        else:
            self._count -= 1
        return end

    def _copy_word(self, size: int, target: bytearray, at: int) -> int:
        """Put the latest word and a space there, and return where they end."""
        word = self._word
        for index in range(size):
            target[at + index] = word[index]
        target[at + size] = 32
        return at + size + 1


def new_memory() -> bytearray:
    return bytearray(_MEMORY_SIZE)


def _echo_period(line: bytes, start: int, at: int, stop: int) -> int:
    """The length of the bytes at `at` that have just come twice, or 0.

    It is even, so that leaving them out cannot put a two-byte character out of step.
    """
    period = 2
    while period <= _LONGEST_PERIOD and at - 2 * period >= start and at + period <= stop:
        same = at
        while same < at + period and line[same] == line[same - period] == line[same - 2 * period]:
            same += 1
        if same == at + period:
            return period
        period += 2
    return 0


def _skip_break(line: bytes, at: int, stop: int) -> int:
    """A terminal's control sequence ends in a letter, which is no part of the next word."""
    end = at + 2
    if line[at] != 0x1B or end >= stop or line[at + 1] != ord("["):
        return at + 1
    while end < stop and ord("0") <= line[end] <= ord("?"):
        end += 1
    return end + 1 if end < stop and line[end] < 128 else end


def _hashed(key: int, byte: int) -> int:
    """A step of the FNV-1a hash."""
    return (key ^ byte) * 0x01000193 + 1 & _BITS_32


def _is_row(memory: bytearray, shape: int) -> bool:
    """Whether a shape has come twice before. Once is no table: French has both "à" and "€"."""
    return _recall(memory, _hashed(shape, 1)) and _recall(memory, _hashed(shape, 2))


def _recall(memory: bytearray, key: int) -> bool:
    """Whether the memory has the key. It has from now on, until another takes its slot."""
    is_known = _knows(memory, key)
    memory[_slot(key)] = _mark(key)
    return is_known


def _knows(memory: bytearray, key: int) -> bool:
    return memory[_slot(key)] == _mark(key)


def _slot(key: int) -> int:
    return (key ^ key >> 16) % _MEMORY_SIZE


def _mark(key: int) -> int:
    return (key >> 9) % 255 + 1
