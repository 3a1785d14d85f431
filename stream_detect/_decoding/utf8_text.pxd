cimport cython

from stream_detect._decoding.modes cimport Stream
from stream_detect._layout.scanning cimport count_high, find, first_high, next_line, piece
from stream_detect._probers.utf8 cimport cut_start, is_convincing, valid_end

cdef Py_ssize_t _ENOUGH_ON_A_LINE

@cython.final
cdef class Utf8Text:
    cdef Stream _stream
    cdef bint has_shown
    cdef Py_ssize_t on_line, owed, watched_lines, doubtful_lines

    cdef bint is_expected(self) except? -1
    cdef bint may_share_line(self) except? -1
    @cython.locals(tail=Py_ssize_t, on_line=Py_ssize_t)
    cdef bint flow(self, Py_ssize_t start, Py_ssize_t stop) except? -1
    cdef send(self, long long offset, bytes data, detection)
    cdef add(self, long long offset, bytes data, bint is_junk)
    cdef bint _opens_convincingly(self, Py_ssize_t start, Py_ssize_t stop) except? -1
    @cython.locals(index=Py_ssize_t)
    cdef Py_ssize_t _first_signature(self, Py_ssize_t start, Py_ssize_t end) except? -1
    cdef _add_part(self, long long offset, bytes data, detection)
    cdef _detection(self)

cdef Py_ssize_t _end_of_sure(bytes valid, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t needed, Py_ssize_t window) except? -1
@cython.locals(start=Py_ssize_t)
cdef Py_ssize_t _owed(bytes data) except? -1
