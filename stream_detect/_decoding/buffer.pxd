cimport cython

from stream_detect._layout.scanning cimport last_line, next_line, piece

cdef Py_ssize_t CONTEXT, _SLICE

@cython.final
cdef class Buffer:
    cdef public bytes data
    cdef public long long base
    cdef public Py_ssize_t position, floor
    cdef public bint is_forced, is_final
    cdef bytes line_ends

    cpdef long long offset(self)
    @cython.locals(dropped=Py_ssize_t, end=Py_ssize_t)
    cdef Py_ssize_t refill(self, bytes chunk, Py_ssize_t start) except? -1
    cdef Py_ssize_t end_of_line(self, Py_ssize_t start, Py_ssize_t window) except? -1
    cpdef Py_ssize_t last_line(self, Py_ssize_t start, Py_ssize_t stop) except? -1
    @cython.locals(start=Py_ssize_t)
    cdef Py_ssize_t line_start(self, Py_ssize_t index) except? -1
    cdef start_after_lf(self, Py_ssize_t index)
    cdef bint is_open(self, Py_ssize_t end) except? -1
