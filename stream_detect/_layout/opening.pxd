cimport cython

from stream_detect._layout.binary cimport has_signature, is_framed, is_junk, is_tar, non_text, odd_controls
from stream_detect._layout.scanning cimport find, next_sign, piece, without_runs
from stream_detect._probers.distribution cimport distribution_of
from stream_detect._probers.utf8 cimport is_valid, valid_end
from stream_detect._settings cimport Settings

cdef Py_ssize_t UTF8, _WINDOW, _UNLIKELY_UTF16

cpdef judge_opening(bytes head, Settings settings, bint force, bint final, delimiter=*)
@cython.locals(has_runs=bint)
cdef _judge_unmarked(bytes head, Settings settings, bint force, bint final, delimiter)
cdef bint _opens_with_utf8_line(bytes window, Settings settings, delimiter) except? -1
cdef bytes _before_any_switch(bytes window)
cdef _judge_window(bytes window, Settings settings)
cdef bint _is_plain(bytes window, Settings settings) except? -1
cdef bint _is_utf8(bytes window) except? -1
cdef bint _has_controls(bytes window) except? -1
cdef bint _may_be_utf16(bytes window) except? -1
cdef bint _may_be_ebcdic(bytes window, Settings settings) except? -1
cdef bint _has_ebcdic_spaces(bytes window) except? -1
