cimport cython

from stream_detect._decoding.hold_queue cimport RawLine
from stream_detect._decoding.line_judge cimport LineJudge
from stream_detect._decoding.modes cimport Stream
from stream_detect._decoding.utf8_text cimport Utf8Text

cdef int PATIENCE

@cython.final
cdef class Router:
    cdef Stream _stream
    cdef Utf8Text _utf8
    cdef LineJudge _judge
    cdef tuple _foretold

    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t take(self, RawLine line, bint may_wait) except? -1
    cdef Py_ssize_t _take_part(self, kind, RawLine part) except? -1
    cdef Py_ssize_t _refuse(self, RawLine part) except? -1
    cdef review(self)
    cdef release(self)
    cdef _settle(self, RawLine line)
    cdef foretell(self, dict verdicts)
