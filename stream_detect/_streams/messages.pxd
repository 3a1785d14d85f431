cimport cython

from stream_detect._decoding.engine cimport Engine
from stream_detect._decoding.spans cimport Span

@cython.final
cdef class MessagePipeline:
    cdef readonly object peer
    cdef readonly Engine engine
    cdef object _new_engine, _hosts, _peers, _max_peers, _error, _failure
    cdef list _pieces
    cdef bint _ended

    cpdef receive(self, message, peer=*)
    cpdef bint is_idle(self) except? -1
    cpdef next_event(self)
    cdef list _finish(self, str text)
