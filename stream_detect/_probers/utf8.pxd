cimport cython

from stream_detect._layout.scanning cimport count_high, find

cdef Py_ssize_t _BLOCK, _CONVINCING, _ONE_ACCIDENT

cpdef Py_ssize_t valid_end(bytes data, Py_ssize_t start, Py_ssize_t stop) except? -1
cpdef bint is_valid(bytes data) except? -1
cpdef bint is_one_accident(bytes data, Py_ssize_t start) except? -1
@cython.locals(length=Py_ssize_t)
cpdef bint is_cut(bytes data, Py_ssize_t start, Py_ssize_t stop) except? -1
cpdef bint may_have_surrogates(bytes data) except? -1
cpdef list words(bytes data, Py_ssize_t at, Py_ssize_t stop)
cpdef bint is_convincing(bytes valid, Py_ssize_t start, Py_ssize_t stop) except? -1
cdef Py_ssize_t _next_lead_and_trail(bytes data, Py_ssize_t at, Py_ssize_t stop) except? -1
cdef Py_ssize_t _valid_end_bytewise(bytes data, Py_ssize_t at, Py_ssize_t stop) except? -1
@cython.locals(lead=cython.uchar, length=Py_ssize_t, following=Py_ssize_t)
cdef Py_ssize_t _character_length(bytes data, Py_ssize_t at, Py_ssize_t stop) except? -1
@cython.locals(errors=cython.uchar, byte=cython.uchar, before=cython.uchar, must_continue=cython.uchar)
cdef bint _has_error(bytes data, Py_ssize_t start) except? -1
cdef unsigned char _is_out_of_range(unsigned char lead, unsigned char second) noexcept
@cython.locals(at=Py_ssize_t)
cpdef Py_ssize_t cut_start(bytes data, Py_ssize_t start, Py_ssize_t stop) except? -1
