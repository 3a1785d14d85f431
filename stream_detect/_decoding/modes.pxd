cimport cython

from stream_detect._decoding.buffer cimport Buffer
from stream_detect._decoding.hold_queue cimport HoldQueue
from stream_detect._decoding.tally cimport Tally
from stream_detect._layout.scanning cimport piece
from stream_detect._settings cimport Settings

cdef Py_ssize_t _LINE_WINDOW, _LOOKAHEAD, _SMALLEST_WINDOW

@cython.final
cdef class Stream:
    cdef public Settings settings
    cdef object delimiter, second_opening
    cdef readonly bint mixed, has_messages
    cdef bint refuses_binary, wants_text, has_ended
    cdef readonly Buffer buffer
    cdef HoldQueue queue
    cdef readonly Tally tally
    cdef long long max_hold, hold_limit
    cdef readonly Py_ssize_t lookahead, window
    cdef dict verdicts
    cdef public object held_from, alternating_form

    cdef note_held(self, long long offset)
    cdef note_verdict(self, long long held_from)
    @cython.locals(held_from=cython.longlong)
    cdef long long end_of_hold(self)
    cpdef bint has_held_too_long(self) except? -1
    cpdef bint emit(self, Py_ssize_t end, str text, detection) except? -1
    cdef bint emit_ascii(self, Py_ssize_t end) except? -1
    cpdef bint decode(self, Py_ssize_t end, reader, detection, bint final) except? -1
    cdef add_bytes(self, long long offset, bytes data, reader, detection)
    cpdef add_damaged(self, span, list faults)
    cpdef bint drop_bom(self, Py_ssize_t length, detection) except? -1

cdef class Mode:
    cpdef enter(self, switch)
    cpdef step(self)
    cpdef flush(self)
