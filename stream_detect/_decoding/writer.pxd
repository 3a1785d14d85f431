cimport cython

from stream_detect._decoding.fast_path cimport Fit
from stream_detect._decoding.filter cimport Belief
from stream_detect._decoding.hold_queue cimport Held
from stream_detect._decoding.modes cimport Stream
from stream_detect._layout.scanning cimport piece
from stream_detect._model.encoding_set cimport EncodingSet
from stream_detect._model.model cimport Model
from stream_detect._probers.inventory cimport Inventory
from stream_detect._probers.priors cimport Priors

cdef double SURE, _SAFE, _DECISIVE, _WEAK
cdef int _FEW_BYTES, _MOST_UNSCORED, _FIRST_STRIDE

@cython.final
cdef class Writer:
    cdef Stream _stream
    cdef Model _model
    cdef readonly Belief belief
    cdef readonly bytes sample
    cdef readonly object detection
    cdef object _reader
    cdef Py_ssize_t sure_leader, _encoding, _hypothesis
    cdef double _agreement
    cdef long long _doubtful_lines, _table_stride, _delivered_size, _held_from, _held_size
    cdef bint changes_ascii
    cdef EncodingSet _alike, _held_alike
    cdef Inventory _guessed, _held_text
    cdef list _held

    cpdef bint is_holding(self) except? -1
    cdef bint holds_little(self) except? -1
    cdef Py_ssize_t favourite(self) except? -1
    cdef bint weigh(self, Inventory text, bint is_alone) except? -1
    cdef hold(self, long long offset, bytes data, Py_ssize_t size)
    cdef add_fitting(self, long long base, bytes data, Py_ssize_t start, Py_ssize_t end, Py_ssize_t size)
    cdef Py_ssize_t former_leader(self) except? -1
    cdef EncodingSet own_encodings(self)
    cdef hand_over(self, Writer former)
    @cython.locals(held=Held)
    cdef release(self, Priors priors)
    @cython.locals(held=Held)
    cpdef foretell(self, dict verdicts, Priors priors)
    cdef describe(self, Priors priors)
    cdef guess(self, Priors priors)
    @cython.locals(text=Inventory)
    cpdef list readings(self, Priors priors)
    cdef bint is_settled(self) except? -1
    cdef Fit fit(self, bytes line_ends)
    cdef EncodingSet _wider_forms(self, Py_ssize_t encoding)
    cdef Inventory _doubted_text(self)
    cdef double _chance(self, Py_ssize_t encoding) except? -1
    cdef Py_ssize_t _best_hypothesis(self) except? -1
    cdef Py_ssize_t _preferred(self, EncodingSet alike, Priors priors) except? -1
    @cython.locals(best=Py_ssize_t, least=int)
    cdef Py_ssize_t _likeliest(self, EncodingSet encodings, bytes order) except? -1
    @cython.locals(confidence=double)
    cdef _answer(self, Py_ssize_t encoding, Py_ssize_t hypothesis, double agreement, Priors priors)
