cimport cython

cdef int _NEIGHBOUR, _ANY_CHARACTER, _FIRST_IDEOGRAPH
cdef list _by_hypothesis

@cython.final
cdef class CharacterDistribution:
    cdef const unsigned char[::1] _scripts, _move_costs, _share_costs
    cdef Py_ssize_t _script_count
    cdef int _invalid

    cpdef int cost(self, str text) except? -1
    @cython.locals(cost=int, is_neighbour=bint)
    cpdef int unicode_cost(self, str text) except? -1
    @cython.locals(last=Py_ssize_t)
    cpdef bint is_utf16_cheaper(self, bytes data, int limit) except? -1
    cdef int cost_after(self, Py_ssize_t before, Py_ssize_t unit) except? -1

cdef int _unit(Py_UCS4 character) noexcept
cpdef CharacterDistribution distribution_of(Py_ssize_t hypothesis)
