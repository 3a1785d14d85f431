cimport cython

cdef bytes _SPACE

@cython.final
cdef class DeclarationScanner:
    cdef readonly list found
    cdef long long _origin, offset
    cdef readonly bint done
    cdef object _media_type, _stage
    cdef bytearray _buffer
    cdef bytes _awaited
    cdef dict _meta
    cdef Py_ssize_t _position, _words_met, _searched

    cpdef feed(self, bytes chunk)
    cdef bint _is(self, kind) except? -1
    cdef bint _go(self, stage, Py_ssize_t position) except? -1
    cdef bint _wait_for(self, bytes byte) except? -1
    cdef bint _finish(self, encoding=*, Py_ssize_t position=*) except? -1

cpdef bint may_declare(bytes head, media_type) except? -1
