cimport cython

cdef class _Batches:
    cdef public list _ready

@cython.final
cdef class _Items:
    cdef _Batches _stream
