cimport cython

from stream_detect._decoding.damage cimport Scales, without_surrogates, without_utf8
from stream_detect._decoding.hold_queue cimport RawLine
from stream_detect._decoding.legacy cimport LegacyLines
from stream_detect._decoding.modes cimport Stream
from stream_detect._decoding.utf8_text cimport Utf8Text
from stream_detect._decoding.writer cimport Writer
from stream_detect._layout.scanning cimport count_high, next_sign
from stream_detect._probers.utf8 cimport cut_start, is_convincing, is_cut, is_one_accident, valid_end, words

cdef int NEVER, PATIENCE, SAFE_LEAD, _SWITCH_AT_FIELD, _STRAY_BYTE

@cython.final
cdef class LineJudge:
    cdef LegacyLines legacy
    cdef Stream _stream
    cdef Utf8Text _utf8

    cdef list parts(self, RawLine line, bint may_wait)
    cdef Py_ssize_t _valid_end(self, RawLine line) except? -1
    @cython.locals(writer=Writer, lead=int)
    cdef _valid_kind(self, RawLine line, bint may_wait)
    cdef list _invalid_parts(self, RawLine line)
    cdef bint _may_have_utf8(self, RawLine line) except? -1
    cdef bint _expects_utf8(self) except? -1
    cdef list _up_to_junk(self, RawLine line)
    cdef Scales _scales(self, RawLine line, Py_ssize_t hypothesis, RawLine scored)
    cdef LegacyLines _load_legacy(self)

@cython.locals(start=Py_ssize_t, end=Py_ssize_t)
cdef bint _are_much_of(list found, RawLine line) except? -1
cdef Py_ssize_t _whole_characters(RawLine line) except? -1
