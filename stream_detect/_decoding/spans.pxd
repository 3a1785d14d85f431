cimport cython

@cython.final
cdef class Span:
    cdef readonly long long offset
    cdef readonly bytes data
    cdef readonly str text
    cdef readonly object detection
    cdef readonly tuple faults

    cpdef bint is_sound(self) except? -1

cpdef Span joined(list spans, detection)
