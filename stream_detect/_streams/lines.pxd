cimport cython

@cython.locals(index=Py_ssize_t, records=list)
cdef list _records(list texts, list bounds, list labels, path, file_id)
@cython.locals(lines=list, start=Py_ssize_t, index=Py_ssize_t, end=Py_ssize_t)
@cython.locals(character=Py_UCS4, is_crlf=bint)
cdef list _split_at_line_ends(str text, bint keepends)
