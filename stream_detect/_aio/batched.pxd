cdef class _Popping:
    cdef public list _ready
