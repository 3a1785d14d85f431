cimport cython

from stream_detect._decoding.buffer cimport Buffer
from stream_detect._decoding.eight_bit cimport EightBitMode
from stream_detect._decoding.hold_queue cimport Held, RawLine
from stream_detect._decoding.legacy cimport LegacyLines
from stream_detect._decoding.modes cimport Mode, Stream
from stream_detect._decoding.opening cimport BinaryMode, OpeningMode
from stream_detect._decoding.spans cimport Span, joined
from stream_detect._settings cimport Settings

cdef int _JOINING_STEPS
cdef object _FLUSH, _BOUNDARY

@cython.final
cdef class Engine:
    cdef readonly object delivered, delivered_beyond_ascii
    cdef Stream _stream
    cdef Buffer _buffer
    cdef Mode _mode
    cdef dict _modes
    cdef object _items, _replacements
    cdef list _input
    cdef Py_ssize_t _read, _last_size
    cdef bint _has_ended, _was_interrupted, _is_stalled
    cdef long long _received, _flushed_at, _held_line_end, _skipped

    cpdef receive(self, bytes data)
    cpdef flush(self)
    cpdef boundary(self)
    cpdef end(self)
    cpdef next_event(self)
    cpdef next_joined(self)
    cdef _shared(self, one, other)
    cpdef Span next_span(self)
    cpdef read_into(self, list texts)
    cpdef run(self)
    cpdef finish(self)
    @cython.locals(legacy=LegacyLines)
    cdef _result(self)
    cpdef answer(self)
    @cython.locals(legacy=LegacyLines)
    cpdef bint is_settled(self) except? -1
    cpdef bint is_binary(self) except? -1
    cdef bint _step(self) except? -1
    cdef _switch(self, switch)
    cdef bint _take_input(self) except? -1
    cdef _finish_request(self)
    cdef Span _deliver(self, Span span)
    cdef Py_ssize_t _last_line_end(self, Py_ssize_t start) except? -1

cpdef answer_for(bytes data, Settings settings)
cpdef Engine finished_engine(bytes data, Settings settings)
