cimport cython

@cython.final
cdef class Costs:
    cdef object _array
    cdef readonly short[::1] values

    cdef Costs copy(self)

@cython.final
cdef class Priors:
    cdef readonly Costs costs
    cdef readonly dict names
    cdef bytes order
    cdef readonly tuple declared
    cdef readonly Py_ssize_t fallback
    cdef list narrower_names
    cdef dict _readers

    cdef reader(self, encoding)
