from stream_detect._layout.scanning cimport piece

cdef bytes _TEXT, _USUAL, _AT_START
cdef frozenset _FIRST_BYTES

cpdef bytes odd_controls(bytes data)
cpdef bytes non_text(bytes data)
cpdef bint is_framed(bytes data) except? -1
cpdef bint is_junk(bytes data) except? -1
cpdef bint may_have_signature(bytes head) except? -1
cpdef has_signature(bytes head)
cpdef bint is_tar(bytes window) except? -1
