cimport cython

from stream_detect._model.encoding_set cimport EncodingSet
from stream_detect._probers.priors cimport Costs

cdef int RULED_OUT, UNIT, _FAR, _NEW_LANGUAGE, _NEW_ENCODING, _SECOND_ENCODING, _PARTNER_ENCODING
cdef int _RARITY_OF_NEW, _REPEAT_ALLOWANCE, _RIVALRY, _NOISE_REFUTED, _NOISE_LEAD
cdef double _SCALE, _BIT, _ASSUMED_SWITCHES, _ASSUMED_UTF8_LINES, _MEMORY, _MIXED_RATE
cdef double[::1] _WEIGHTS

@cython.final
cdef class Belief:
    cdef Costs _costs
    cdef readonly Py_ssize_t leader, encoding
    cdef readonly bytearray lags
    cdef readonly double lines
    cdef readonly EncodingSet alike
    cdef readonly bint is_sure
    cdef bytearray _is_reached_anew
    cdef double _total_weight
    cdef int _noise_lag
    cdef bint _has_fitted

    @cython.locals(lags=cython.p_uchar)
    cpdef double share(self, EncodingSet encodings) except? -1
    cpdef note_decision(self, EncodingSet alike, bint is_sure)
    cdef bint may_be_noise(self) except? -1
    cpdef double chance_of_text(self) except? -1
    cdef EncodingSet rivals(self)
    cdef _count_against_noise(self, long long evidence)

@cython.final
cdef class Filter:
    cdef Costs _traffic
    cdef bytes _encoding_of, _language_of
    cdef list _partners
    cdef readonly list beliefs
    cdef Belief _current
    cdef bint _is_mixed, was_utf8
    cdef double _lines, _switches, _utf8_lines

    cdef bint expects_one_writer(self) except? -1
    @cython.locals(belief=Belief, switch=short)
    cpdef Costs predict(self, bint is_same_line=*)
    @cython.locals(belief=Belief, prior=int)
    cdef int prior_of(self, Py_ssize_t hypothesis) except? -1
    @cython.locals(belief=Belief, other=Belief)
    cpdef Belief update(self, Py_ssize_t leader, int[::1] costs, double novelty)
    cpdef count_fitting(self, Belief belief, Py_ssize_t lines, Py_ssize_t evidence)
    cpdef count_utf8(self, Py_ssize_t lines)
    cpdef int utf8_cost(self) except? -1
    cdef int _switch_cost(self, Belief belief) except? -1
    cpdef Belief branch(self, Belief belief, Py_ssize_t former_leader)
    cdef doubt_all_but(self, Belief belief, EncodingSet encodings, int cost)
    @cython.locals(h=Py_ssize_t)
    cdef change_traffic(self, Costs traffic)
    cdef Belief _new_belief(self, Costs costs)
    @cython.locals(other=Belief)
    cdef _count(self, Belief belief, Py_ssize_t lines)
    cdef double _switch_rate(self) except? -1
    @cython.locals(encoding_of=cython.p_uchar, language_of=cython.p_uchar, partners=EncodingSet)
    @cython.locals(is_anew=cython.p_uchar, commonest=int, same_writer=int, staying=int, starting=int)
    @cython.locals(least_staying=int, least_starting=int, is_refuted=bint, is_taken_over=bint)
    cdef _drift(self, Belief belief, bint is_same_line)
    @cython.locals(repeated=int, least=int, total=int)
    cdef _add(self, Belief belief, int[::1] line, double novelty)
    @cython.locals(lags=cython.p_uchar, encoding_of=cython.p_uchar, cost=int)
    @cython.locals(encoding=Py_ssize_t, leader=Py_ssize_t)
    cdef _rank(self, Belief belief)

cdef int _discounted(int lag, int allowance, int repeated) noexcept
@cython.locals(bits=double, cost=double)
cdef int _cost(double probability) except? -1
