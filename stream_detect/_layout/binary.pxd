cdef bytes _TEXT, _USUAL, _AT_START

cpdef bytes odd_controls(bytes data)
cpdef bytes non_text(bytes data)
cpdef bint is_framed(bytes data)
cpdef bint is_junk(bytes data)
cpdef has_signature(bytes head)
cpdef bint is_tar(bytes window)
