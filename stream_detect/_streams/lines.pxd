cimport cython

@cython.locals(index=Py_ssize_t, records=list)
cdef list _records(list texts, list bounds, list labels, path, file_id)
