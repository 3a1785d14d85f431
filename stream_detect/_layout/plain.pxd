from stream_detect._layout.binary cimport may_have_signature
from stream_detect._layout.scanning cimport find, first_high, next_sign
from stream_detect._probers.utf8 cimport valid_end

cdef bytes _TELLING_STARTS

cpdef plain_encoding(bytes data)
