cimport cython

from stream_detect._model.model cimport Model

cdef int LEAD_BYTE, LONG_SEQUENCE, MALFORMED, _UNFINISHED
cdef list _schemes

@cython.final
cdef class CodingScheme:
    cdef object _name
    cdef int _own_bit
    cdef int _everyone
    cdef const unsigned short[::1] _characters
    cdef const unsigned short[::1] _disputes

    cpdef str characters(self, bytes data, Py_ssize_t stop)
    @cython.locals(before=int, unit=int, is_glued=bint)
    cdef bint has_only_whole_words(self, bytes data, Py_ssize_t at) except? -1
    cpdef Py_ssize_t last_boundary(self, bytes data, Py_ssize_t start, Py_ssize_t stop) except? -1
    @cython.locals(start=Py_ssize_t)
    cpdef int disputes(self, bytes data, int found) except? -1
    cdef int _step(self, bytes data, Py_ssize_t at, Py_ssize_t stop) except? -1
    cdef int _long_sequence(self, bytes sequence) except? -1

cdef bint _is_latin(int unit) noexcept
cdef int _read(int unit, int length) noexcept
cdef int _unit(int step) noexcept
cdef int _length(int step) noexcept
cpdef CodingScheme scheme_of(Py_ssize_t encoding)
