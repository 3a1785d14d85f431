cimport cython

from stream_detect._layout.scanning cimport first_high

cdef Py_ssize_t _MOST_HIGH_BYTES, _MOST_BYTES, _LONGEST_PERIOD, _CONTEXT, _ROW_BYTES
cdef bytes _BREAKS, _MARKS
cdef unsigned int _BITS_32, _MEMORY_SIZE

@cython.final
cdef class Sample:
    cdef readonly bytes words, context
    cdef readonly Py_ssize_t end
    cdef readonly bint is_cut
    cdef bytearray _word, _words, _context
    cdef Py_ssize_t _words_size, _context_size, _count, _high_bytes
    cdef unsigned int[::1] _keys, _series
    cdef int[::1] _high_counts
    cdef unsigned int _shape

    @cython.locals(words=cython.p_char, context=cython.p_char)
    cpdef take(self, bytes line, Py_ssize_t start, Py_ssize_t stop, bytearray memory=*)
    cpdef double novelty(self, bytearray memory) except? -1
    cdef bint _is_full(self) noexcept
    @cython.locals(key=cython.uint, shape=cython.uint, series=cython.uint, entries=int, is_repeat=bint)
    @cython.locals(word=cython.p_uchar, lead=cython.uchar, byte=cython.uchar)
    @cython.locals(size=Py_ssize_t, echoes=Py_ssize_t, high_count=Py_ssize_t, last_high=Py_ssize_t, end=Py_ssize_t)
    cdef Py_ssize_t _add_word(self, bytes line, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t high, bytearray memory) except? -1
    @cython.locals(word=cython.p_uchar)
    cdef Py_ssize_t _copy_word(self, Py_ssize_t size, bytearray target, Py_ssize_t at) except? -1

cdef Py_ssize_t _echo_period(bytes line, Py_ssize_t start, Py_ssize_t at, Py_ssize_t stop) except? -1
cdef Py_ssize_t _skip_break(bytes line, Py_ssize_t at, Py_ssize_t stop) except? -1
cdef unsigned int _hashed(unsigned int key, unsigned int byte) noexcept
cdef bint _knows(bytearray memory, unsigned int key) except? -1
cdef bint _is_row(bytearray memory, unsigned int shape) except? -1
cdef bint _recall(bytearray memory, unsigned int key) except? -1
cdef Py_ssize_t _slot(unsigned int key) except? -1
cdef unsigned char _mark(unsigned int key) noexcept
