cimport cython

from stream_detect._model.encoding_set cimport EncodingSet
from stream_detect._model.model cimport Model
from stream_detect._probers.coding_scheme cimport scheme_of

cdef unsigned long long _BIT

@cython.final
cdef class Inventory:
    cdef Model _model
    cdef bytes _data
    cdef list _multi_byte_disputes
    cdef unsigned long long _lower, _upper

    @cython.locals(lower=cython.ulonglong, upper=cython.ulonglong, byte=cython.uchar)
    cdef _mark_bytes(self, bytes data)
    cdef Inventory joined(self, Inventory other)
    cdef EncodingSet alike(self, Py_ssize_t encoding)
    cdef bint is_valid(self, Py_ssize_t encoding) except? -1
    cdef int _disputers(self, Py_ssize_t encoding, int known) except? -1
    cdef bint _has_disputed_byte(self, Py_ssize_t one, Py_ssize_t other) except? -1
