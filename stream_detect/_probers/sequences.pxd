cimport cython

cdef int MAX_COST

@cython.final
cdef class SequenceModel:
    cdef const short[:, ::1] _rows
    cdef const unsigned char[:, ::1] _columns
    cdef const unsigned char[:, ::1] _class_costs
    cdef const unsigned char[:, ::1] _cases
    cdef const signed char[:, :, ::1] _byte_costs
    cdef const unsigned char[:, ::1] _repeat_costs
    cdef const unsigned char[:, :, ::1] _estimates
    cdef const unsigned char[:, ::1] _noise_costs
    cdef Py_ssize_t _multi_byte
    cdef Py_ssize_t _noise

    @cython.locals(cost=int)
    cpdef int pair_cost(self, Py_ssize_t hypothesis, Py_ssize_t first, Py_ssize_t second) except? -1
    cpdef int cost(self, Py_ssize_t hypothesis, bytes data) except? -1

@cython.final
cdef class PairTable:
    cdef SequenceModel _model
    cdef const unsigned short[::1] _hypotheses
    cdef Py_ssize_t _width, _stride
    cdef unsigned char[::1] _rows

    @cython.locals(one_half=cython.uchar, other_half=cython.uchar, at=Py_ssize_t)
    cpdef add_up(self, bytes data, unsigned short[::1] sums)
    cdef Py_ssize_t _row(self, bytes data, Py_ssize_t at) except? -1
    cdef _fill(self, bytes data, Py_ssize_t at)
