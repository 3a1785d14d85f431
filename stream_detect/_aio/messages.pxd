from stream_detect._aio.readers cimport ReadAhead

cdef class _MessageReadAhead(ReadAhead):
    cdef _keep(self, item)
