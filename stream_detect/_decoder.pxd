from stream_detect._decoding.engine cimport Engine

cdef void _drain(Engine engine, list texts, peer_encoding)
