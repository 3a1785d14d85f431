from stream_detect._layout.scanning cimport piece

cdef bytes _TEXT, _USUAL, _AT_START
cdef frozenset _FIRST_BYTES

cpdef bytes odd_controls(bytes data)
cpdef bytes non_text(bytes data)
cpdef bint is_framed(bytes data)
cpdef bint is_junk(bytes data)
cpdef bint may_have_signature(bytes head)
cpdef has_signature(bytes head)
cpdef bint is_tar(bytes window)
