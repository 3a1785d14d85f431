cimport cython

cdef unsigned int BONUS_LEVELS
cdef int BONUS_STEP
cdef unsigned long long _BITS_64
cdef bytes _SEPARATORS

@cython.final
cdef class Lexicon:
    cdef const unsigned short[::1] _slots
    cdef const unsigned long long[::1] _mixers
    cdef int _bits

    @cython.locals(found=cython.uint)
    cpdef int bonus(self, unsigned long long key) except? -1

@cython.final
cdef class WordModel:
    cdef const unsigned short[:, ::1] _symbols
    cdef const unsigned long long[:, ::1] _keys
    cdef const signed char[::1] _triple_costs
    cdef Lexicon _words
    cdef const unsigned char[::1] _is_cjk_letter
    cdef const unsigned char[:, ::1] _back_off_costs
    cdef Lexicon _character_pairs
    cdef bytes _character_languages

    @cython.locals(key=cython.ulonglong, first=Py_ssize_t, second=Py_ssize_t, third=Py_ssize_t)
    cpdef int correction(self, Py_ssize_t hypothesis, bytes words) except? -1
    @cython.locals(language=cython.ulonglong, before=cython.ulonglong, letter=cython.ulonglong)
    @cython.locals(pair=cython.ulonglong, key=cython.ulonglong)
    cpdef int cjk_correction(self, Py_ssize_t hypothesis, str text) except? -1
