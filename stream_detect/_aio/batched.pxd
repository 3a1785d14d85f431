cimport cython

cdef class _Refillable:
    cdef public list _ready

@cython.final
cdef class _Items:
    cdef _Refillable _stream
