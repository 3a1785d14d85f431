cimport cython

from stream_detect._decoding.buffer cimport Buffer
from stream_detect._decoding.modes cimport Stream
from stream_detect._layout.scanning cimport next_marker, next_sign

@cython.final
cdef class Signs:
    cdef Stream _stream
    cdef Buffer _buffer
    cdef bint has_met_controls, _is_in_plain_line, _may_resume_utf16
    cdef long long _clear_until, _utf16_from
    cdef object _designated

    cdef start_line(self)
    cdef end_message(self)
    @cython.locals(nuls_from=Py_ssize_t)
    cdef Py_ssize_t next_to_judge(self, Py_ssize_t start) except? -1
    cdef judge(self)
    cdef look_for_utf16(self)
    cdef _judge_escape(self, int byte)
    cdef _judge_control(self, int byte)
