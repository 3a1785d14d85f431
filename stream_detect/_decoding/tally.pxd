cimport cython

from stream_detect._layout.scanning cimport find
from stream_detect._settings cimport Settings

cdef bytes _CHANGED_BYTES, _CHANGED_TEXT

@cython.final
cdef class Tally:
    cdef readonly object latest
    cdef object bom
    cdef public bint is_damaged
    cdef set failing_names
    cdef long long junk, junk_end, _control_count
    cdef dict _sizes, _detections
    cdef bytes _controls, _ascii
    cdef bint _has_nuls, is_swamped

    cpdef add(self, detection, size)
    cpdef revise(self, before, after, size)
    cdef add_controls(self, bytes data)
    @cython.locals(byte=cython.uchar)
    cdef add_ascii(self, bytes data, Py_ssize_t start, Py_ssize_t stop, bint has_controls)
    cdef add_junk(self, long long offset, Py_ssize_t size)
    cpdef size_of(self, name)
    cdef bint is_binary(self, long long total)
    cdef answer(self, long long total, Settings settings)
    cdef bint _fails(self, name)
