cimport cython

from stream_detect._layout.scanning cimport find
from stream_detect._settings cimport Settings

cdef bytes _CHANGED_BYTES, _CHANGED_TEXT

@cython.final
cdef class _Share:
    cdef object detection
    cdef long long size

@cython.final
cdef class Tally:
    cdef readonly object latest
    cdef object bom
    cdef public bint is_damaged
    cdef frozenset failing_names
    cdef long long junk, junk_end, _control_count
    cdef dict _shares
    cdef _Share _latest_share
    cdef bytes _controls, _ascii
    cdef bint _has_nuls, is_swamped

    cpdef add(self, detection, long long size)
    @cython.locals(share=_Share)
    cpdef revise(self, before, after, long long size)
    @cython.locals(share=_Share)
    cdef _Share _share_of(self, detection)
    cdef add_controls(self, bytes data)
    @cython.locals(byte=cython.uchar)
    cdef add_ascii(self, bytes data, Py_ssize_t start, Py_ssize_t stop, bint has_controls)
    cdef add_junk(self, long long offset, Py_ssize_t size)
    @cython.locals(share=_Share)
    cpdef size_of(self, name)
    cdef bint is_binary(self, long long total) except? -1
    @cython.locals(share=_Share)
    cdef answer(self, long long total, Settings settings)
    cdef bint _fails(self, name) except? -1
