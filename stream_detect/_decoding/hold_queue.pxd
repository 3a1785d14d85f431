cimport cython

from stream_detect._decoding.spans cimport Span
from stream_detect._layout.scanning cimport end_of_high, first_high, piece

cdef Py_ssize_t _WORTH_SKIPPING

@cython.final
cdef class RawLine:
    cdef readonly bytes data
    cdef readonly Py_ssize_t start
    cdef readonly long long base, offset
    cdef bint is_open

    cdef RawLine part(self, Py_ssize_t start, Py_ssize_t end)

@cython.final
cdef class Held:
    cdef readonly long long offset
    cdef public bytearray data
    cdef readonly tuple reading

    cpdef bint has_room(self) except? -1

@cython.final
cdef class HoldQueue:
    cdef object errors, items

    cdef add_text(self, long long offset, bytes data, str text, detection)
    cdef add_ascii(self, long long offset, bytes data, detection)
    cdef add_damaged(self, span, list faults)
    cpdef add_bytes(self, long long offset, bytes data, reader, detection)
    cdef hold(self, long long offset, bytes data, list earlier)
    cdef decode_first(self, Held held)

@cython.locals(texts=list, end=Py_ssize_t)
cdef str _sound_text(bytes data, reader)
