from stream_detect._layout.scanning cimport next_sign, without_runs
from stream_detect._probers.utf8 cimport is_valid, valid_end

cdef Py_ssize_t _WINDOW, _UNFINISHED_RUN

cpdef judge_opening(bytes head, settings, bint force, bint final, delimiter=*)
cdef _judge_unmarked(bytes head, settings, bint force, bint final, delimiter)
cdef bint _opens_with_utf8_line(bytes window, settings, delimiter)
cdef bytes _before_any_switch(bytes window, settings)
cdef _judge_window(bytes window, settings)
cdef bint _may_be_utf16(bytes window)
cdef bint _may_be_ebcdic(bytes window, settings)
cdef bint _has_ebcdic_spaces(bytes window)
