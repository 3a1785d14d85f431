cimport cython

@cython.final
cdef class Model:
    cdef readonly dict arrays, numbers, typical_ratios
    cdef readonly list names, partners, wider_forms, languages, first_hypotheses
    cdef readonly list character_languages
    cdef readonly bytes language_of, encoding_of, ebcdic_to_ascii
    cdef readonly Py_ssize_t noise, multi_byte_encodings, multi_byte_hypotheses
    cdef const unsigned long long[:, :, ::1] disputed_bytes
