cimport cython

from stream_detect._decoding.fast_path cimport FastPath
from stream_detect._decoding.filter cimport Belief, Filter
from stream_detect._decoding.hold_queue cimport RawLine
from stream_detect._decoding.modes cimport Stream
from stream_detect._decoding.writer cimport Writer
from stream_detect._layout.scanning cimport count_high, first_high, piece
from stream_detect._model.model cimport Model
from stream_detect._probers.coding_scheme cimport scheme_of
from stream_detect._probers.emission cimport Scorer, scorer
from stream_detect._probers.inventory cimport Inventory
from stream_detect._probers.priors cimport Costs, Priors

cdef int UTF8, NEVER, _MOST_WRITERS, _FREE_SAMPLES, _BYTES_PER_SAMPLE
cdef int _FIRST_MIXTURE, _ODD_DECLARED_LINE, _ODD_LINE, _ODD_BYTE

@cython.final
cdef class LegacyLines:
    cdef readonly Priors priors
    cdef readonly Filter filter
    cdef readonly list writers
    cdef Writer latest
    cdef Stream _stream
    cdef Model _model
    cdef bytearray _known_words
    cdef FastPath _path
    cdef RawLine _looked_at
    cdef long long _samples
    cdef Py_ssize_t _latest_leader
    cdef bint _is_ebcdic, _is_path_outdated

    cdef bint take_fitting(self, Py_ssize_t start, Py_ssize_t stop, bint is_one_line, bint has_utf8) except? -1
    @cython.locals(writer=Writer, found=bint)
    cdef bint changes_ascii(self) except? -1
    cdef bint take_ascii(self, Py_ssize_t end) except? -1
    cpdef Py_ssize_t take(self, RawLine line) except? -1
    cdef Py_ssize_t likeliest(self, RawLine line) except? -1
    cdef int lead_over_noise(self, RawLine line) except? -1
    cdef int utf8_cost(self, bint has_utf8) except? -1
    @cython.locals(writer=Writer, found=bint)
    cpdef bint is_holding(self) except? -1
    @cython.locals(writer=Writer)
    cpdef release(self)
    @cython.locals(writer=Writer)
    cdef declare(self)
    cdef guess(self)
    cdef Py_ssize_t _take_rest(self, RawLine line, bytes view, Py_ssize_t start) except? -1
    @cython.locals(writer=Writer)
    cdef Writer _count_fitting(self, FastPath path)
    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _take_sample(self, RawLine line, bytes view, Py_ssize_t start) except? -1
    cdef Scorer _score(self, RawLine line, bytes view, Py_ssize_t start, Costs prior)
    cdef Belief _filtered(self, bytes data, Py_ssize_t start, Scorer emission)
    cdef bint _may_score(self, RawLine line) except? -1
    cdef bint _can_read(self, Writer writer, bytes view, Py_ssize_t start) except? -1
    cdef _check_narrower_names(self, bytes data, Py_ssize_t start, Py_ssize_t end)
    @cython.locals(favourite=Py_ssize_t)
    cdef Py_ssize_t _excuse_odd_line(self, bytes data, Py_ssize_t start, Scorer emission, Py_ssize_t leader) except? -1
    @cython.locals(writer=Writer)
    cdef Writer _writer_of(self, Belief belief)
    @cython.locals(rarest=Writer)
    cdef _forget_rarest(self, Writer spared)
    cdef _release(self, Writer writer)
    @cython.locals(writer=Writer)
    cdef FastPath _fast_path(self)
    cdef Py_ssize_t _size(self, bytes data, Py_ssize_t start, Py_ssize_t end) except? -1
