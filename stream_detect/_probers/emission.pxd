cimport cython

from stream_detect._layout.scanning cimport count_high
from stream_detect._model.encoding_set cimport EncodingSet
from stream_detect._model.model cimport Model
from stream_detect._probers.coding_scheme cimport scheme_of
from stream_detect._probers.distribution cimport distribution_of
from stream_detect._probers.inventory cimport Inventory
from stream_detect._probers.priors cimport Costs
from stream_detect._probers.sample cimport Sample
from stream_detect._probers.sequences cimport PairTable
from stream_detect._probers.words cimport WordModel

cdef int RULED_OUT, _BEAM, _CLOSE_CALL, _BORROWED_WORD, _CUT_OFF, _MALFORMED, _LETTER_SAVING, NEVER
cdef int _LONGEST_LAG
cdef bytes _DAMPED

@cython.final
cdef class Scorer:
    cdef readonly Sample sample
    cdef readonly int[::1] costs
    cdef readonly long long samples_scored
    cdef int[::1] _totals, _context_lags, _context_by_words, _corrections, _close
    cdef unsigned short[::1] _pair_sums, _context_sums
    cdef list _texts
    cdef Model _model
    cdef WordModel _words
    cdef PairTable _pairs, _ascii_pairs
    cdef bytes _encoding_of
    cdef const unsigned short[::1] _ascii_columns
    cdef Py_ssize_t _multi_byte, _noise, _english

    cpdef Py_ssize_t score(self, bytes line, Py_ssize_t start, Py_ssize_t stop, Costs prior, bint is_last, bytearray memory=*) except? -1
    cdef int lead_over_noise(self, Py_ssize_t hypothesis) except? -1
    cdef Py_ssize_t excuse(self, Py_ssize_t hypothesis, int most) except? -1
    cpdef allow_for_alphabets(self, Py_ssize_t leader)
    @cython.locals(least=int)
    cpdef int least_cost(self, bytes data, Costs prior) except? -1
    @cython.locals(least=int, start=int, damped=cython.p_uchar)
    cdef _score_sequences(self, bytes words, bytes context, Costs prior)
    @cython.locals(best=int, error=int, hypothesis=Py_ssize_t, text=str, decoded=int, cost=int)
    cdef _score_characters(self, bytes words, bint is_cut, bint is_last, Costs prior)
    @cython.locals(is_due=bint, is_better=bint)
    cdef Py_ssize_t _next_to_decode(self, int bound, Costs prior) except? -1
    @cython.locals(alike=EncodingSet)
    cdef bint _is_close_call(self, Py_ssize_t leader, bytes words) except? -1
    @cython.locals(count=Py_ssize_t, hypothesis=Py_ssize_t, loss=int)
    cdef _score_words(self, Py_ssize_t leader, bytes words, bytes context)
    @cython.locals(hypothesis=Py_ssize_t, column=Py_ssize_t, least=int, borrowed=int)
    cdef _correct_context(self, Py_ssize_t count, bytes context)
    cdef _add(self, Py_ssize_t hypothesis, int cost)
    @cython.locals(least=int)
    cdef int _least_total(self, Py_ssize_t start, Py_ssize_t stop) except? -1
    cdef Py_ssize_t _leader(self) except? -1

cpdef Scorer scorer()
