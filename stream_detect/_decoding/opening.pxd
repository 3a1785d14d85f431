cimport cython

from stream_detect._decoding.buffer cimport Buffer
from stream_detect._decoding.modes cimport Mode, Stream
from stream_detect._layout.opening cimport judge_opening
from stream_detect._layout.scanning cimport piece

cdef Py_ssize_t LONGEST_OPENING, _LONGEST_BOM, _MOST_PADDING, _MOST_PADDING_WITHOUT_TEXT

cdef class OpeningMode(Mode):
    cdef Stream _stream
    cdef Py_ssize_t _padding
    cdef long long _uncounted

    @cython.locals(limit=cython.longlong)
    cpdef step(self)
    cpdef flush(self)
    cdef bint _release_nuls(self, Py_ssize_t count) except? -1
    cdef _leave(self, opening)

cdef class BinaryMode(Mode):
    cdef Buffer _buffer

    cpdef step(self)
