cdef Py_ssize_t _LARGE, _ITEM_OVERHEAD

cdef class SourceReader:
    cpdef bint may_wait(self) except? -1
    cpdef read_ready(self)

cdef class DirectReader(SourceReader):
    cdef object _read, _scope
    cdef bint _may_wait

    cpdef bint may_wait(self) except? -1

cdef class ReadAhead(SourceReader):
    cdef object _open_items, _items, _error, _news, _drained, _owner, _cancel
    cdef Py_ssize_t _weight
    cdef bint _stopping, _reading, _done

    cpdef bint may_wait(self) except? -1
    cpdef read_ready(self)
    cdef _keep(self, item)
    cdef _add(self, item, Py_ssize_t size)
    cdef _announce(self)

cdef class ChunkReadAhead(ReadAhead):
    cdef _keep(self, item)
    cpdef read_ready(self)
