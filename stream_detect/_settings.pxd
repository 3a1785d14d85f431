cimport cython

@cython.final
cdef class Settings:
    cdef readonly object media_type, header, declaration, language, candidates, fallback
    cdef readonly object ordered, utf8_answer, plain_answer
    cdef readonly list claims
    cdef readonly bint expects_utf8, allows_ascii_layout, doubts_ascii_layout
    cdef tuple _hints
    cdef frozenset _families

    cpdef bint allows(self, name) except? -1
    cpdef answer(self, name, confidence, evidence, language=*)
