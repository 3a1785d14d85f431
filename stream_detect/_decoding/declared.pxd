cimport cython

from stream_detect._decoding.modes cimport Stream
from stream_detect._layout.scanning cimport piece
from stream_detect._probers.declarations cimport DeclarationScanner

@cython.final
cdef class Declarations:
    cdef Stream _stream
    cdef DeclarationScanner _scanner
    cdef long long _scanned
    cdef list _ahead

    cdef bint is_done(self) except? -1
    cdef Py_ssize_t next_end(self) except? -1
    cdef bint apply(self, Py_ssize_t index) except? -1
