cimport cython

@cython.locals(texts=list, bounds=list, endings=list, rows=list, index=Py_ssize_t)
@cython.locals(text=str, ending=str, start=str, end=str, offset=cython.longlong)
cpdef str as_json(batch, path, file_id)

@cython.locals(character=Py_UCS4, code=cython.uint)
cdef bint _needs_escapes(str text) except? -1
