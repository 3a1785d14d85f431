cimport cython

cdef unsigned long long _BIT

@cython.final
cdef class EncodingSet:
    cdef unsigned long long _low, _high

    cpdef void add(self, size_t encoding) noexcept
    cpdef bint has(self, size_t encoding) noexcept
    cpdef bint overlaps(self, EncodingSet other) noexcept
    cpdef EncodingSet union(self, EncodingSet other)
    cpdef EncodingSet intersection(self, EncodingSet other)
    cpdef EncodingSet difference(self, EncodingSet other)

cdef EncodingSet _of_bits(unsigned long long low, unsigned long long high)
