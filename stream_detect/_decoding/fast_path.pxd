cimport cython

from stream_detect._layout.scanning cimport count_high, first_high, next_line
from stream_detect._model.encoding_set cimport EncodingSet
from stream_detect._model.model cimport Model
from stream_detect._probers.distribution cimport distribution_of
from stream_detect._probers.sequences cimport SequenceModel
from stream_detect._probers.utf8 cimport valid_end

cdef int LEAD_BYTE, MALFORMED, MAX_COST
cdef int _ROW_BYTES, _LEAD_OVER_OTHERS, _SLACK, _MARGIN, _EASING, _RARE_WORD, NEVER
cdef int _LINE_END, _DISPUTED, _LEAD, _BIAS, _NO_CHARACTER, _UTF8_LINES, _MET_UNKNOWN
cdef int _USUAL_PAIR, _USUAL_MIXED_PAIR, _USUAL_CHARACTER

@cython.final
cdef class _Excesses:
    cdef Py_ssize_t hypothesis, encoding
    cdef bint is_multi_byte
    cdef bytearray known
    cdef const unsigned short[::1] characters, disputes
    cdef list _variants

    cdef learn(self, Py_ssize_t code)
    @cython.locals(pairs=SequenceModel, cost=int, is_mixed=bint)
    cdef int _of_pair(self, Py_ssize_t pair) except? -1
    cdef int _of_character(self, Py_ssize_t code) except? -1

@cython.final
cdef class Fit:
    cdef str name
    cdef Py_ssize_t passes, end, _unknown
    cdef bint is_for_rows, has_ended, is_disputed
    cdef _Excesses _excesses
    cdef bytearray _marks
    cdef int _rivals, total

    cdef _mark_line_ends(self, bytes line_ends)
    @cython.locals(rival=Py_ssize_t)
    cdef _mark_characters(self, EncodingSet rivals)
    @cython.locals(model=Model, lower=cython.ulonglong, upper=cython.ulonglong, marks=cython.p_uchar)
    cdef _mark_bytes(self, EncodingSet rivals)
    cdef int measure(self, bytes data, Py_ssize_t start, Py_ssize_t stop, int limit) except? -1
    @cython.locals(known=cython.p_uchar, marks=cython.p_uchar, before=size_t, byte=size_t)
    @cython.locals(entry=int, excess=int, total=int, peak=int, seen=int)
    cdef int _measure_pairs(self, bytes data, Py_ssize_t at, Py_ssize_t stop, int limit) except? -1
    @cython.locals(known=cython.p_uchar, marks=cython.p_uchar, code=size_t)
    @cython.locals(entry=int, excess=int, cost=int, total=int, peak=int, disputes=int, mark=int)
    cdef int _measure_characters(self, bytes data, Py_ssize_t at, Py_ssize_t stop, int limit) except? -1

@cython.final
cdef class FastPath:
    cdef list fits
    cdef Py_ssize_t index, lines, high_bytes, _found, _window
    cdef bytes line_ends
    cdef int _easing, _least_peak

    cdef bint has_found_utf8(self) except? -1
    cdef note_scored(self, bint was_false_alarm)
    @cython.locals(high=Py_ssize_t, limit=Py_ssize_t)
    cdef Py_ssize_t run(self, bytes data, Py_ssize_t start, Py_ssize_t stop, bint is_one_line, int utf8_prior) except? -1
    cdef bint fits_rest(self, bytes line, Py_ssize_t start) except? -1
    @cython.locals(fit=Fit)
    cdef _take_found(self)
    @cython.locals(first=int, second=int, end=Py_ssize_t)
    cdef Py_ssize_t _judge(self, bytes data, Py_ssize_t start, Py_ssize_t stop, bint is_whole, int utf8_prior) except? -1
    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _utf8_end(self, bytes data, Py_ssize_t start, Py_ssize_t stop) except? -1
    @cython.locals(best=Fit, fit=Fit, slack=int, best_peak=int, least=int, runner_up=int, may_pass=bint)
    cdef Py_ssize_t _fitting_end(self, bytes data, Py_ssize_t start, Py_ssize_t stop, bint is_whole) except? -1
