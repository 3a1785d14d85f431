from stream_detect._aio.readers cimport ReadAhead, SourceReader
from stream_detect._streams.messages cimport MessagePipeline

cdef class _MessageReadAhead(ReadAhead):
    cdef _keep(self, item)

cdef _decode_ready(SourceReader reader, MessagePipeline pipeline)
