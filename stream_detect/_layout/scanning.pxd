cimport cython

cdef Py_ssize_t _BLOCK, _SMALL_BLOCK, _LONGEST_CHARACTER
cdef unsigned char _ESC

@cython.locals(pointer=cython.p_char)
cpdef bytes piece(bytes data, Py_ssize_t start, Py_ssize_t stop)
@cython.locals(bits=cython.uchar)
cpdef Py_ssize_t first_high(bytes data, Py_ssize_t at, Py_ssize_t stop) except? -1
@cython.locals(bits=cython.uchar)
cpdef Py_ssize_t end_of_high(bytes data, Py_ssize_t at, Py_ssize_t stop, Py_ssize_t gap) except? -1
@cython.locals(found=cython.uchar)
cpdef Py_ssize_t find(bytes data, unsigned char byte, Py_ssize_t at, Py_ssize_t stop) except? -1
@cython.locals(at=Py_ssize_t)
cpdef Py_ssize_t next_line(bytes data, Py_ssize_t start, Py_ssize_t stop, bytes line_ends) except? -1
@cython.locals(at=Py_ssize_t)
cpdef Py_ssize_t last_line(bytes data, Py_ssize_t start, Py_ssize_t stop, bytes line_ends) except? -1
@cython.locals(found=cython.uchar)
cdef bint _has_control(bytes data, Py_ssize_t start) except? -1
@cython.locals(kept=bytes, start=Py_ssize_t, at=Py_ssize_t, end=Py_ssize_t)
cpdef bytes without_runs(bytes data, Py_ssize_t size, bint is_all)
cdef bint _is_repeat(bytes data, Py_ssize_t first, Py_ssize_t second) except? -1
@cython.locals(count=cython.uint, byte=cython.uchar)
cpdef Py_ssize_t count_high(bytes data, Py_ssize_t start, Py_ssize_t stop) except? -1
@cython.locals(found=cython.uchar)
cpdef Py_ssize_t next_sign(bytes data, Py_ssize_t at, Py_ssize_t stop) except? -1
cdef unsigned char _may_be_sign(unsigned char byte) noexcept
cdef bint _is_sign(bytes data, Py_ssize_t at, Py_ssize_t stop) except? -1
@cython.locals(byte=cython.uchar, opens_line=bint)
cpdef Py_ssize_t next_marker(bytes data, Py_ssize_t at, Py_ssize_t stop, Py_ssize_t line_start, Py_ssize_t nuls_from) except? -1
cdef bint _ends_line(unsigned char byte) noexcept
@cython.locals(line_feed=cython.ushort, found=cython.uchar)
cpdef Py_ssize_t next_doubtful_unit(bytes data, Py_ssize_t at, Py_ssize_t stop, bint is_big_endian) except? -1
@cython.locals(is_line_feed=cython.uchar, is_bom=cython.uchar)
cdef unsigned char _is_doubtful(unsigned char first, unsigned char second, unsigned short line_feed) noexcept
