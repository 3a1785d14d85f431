cimport cython

from stream_detect._decoding.buffer cimport Buffer
from stream_detect._decoding.hold_queue cimport RawLine
from stream_detect._decoding.line_judge cimport LineJudge
from stream_detect._decoding.modes cimport Mode, Stream
from stream_detect._decoding.routing cimport Router
from stream_detect._decoding.signs cimport Signs
from stream_detect._decoding.utf8_text cimport Utf8Text
from stream_detect._layout.scanning cimport find, first_high, next_sign, piece
from stream_detect._probers.declarations cimport DeclarationScanner, may_declare
from stream_detect._probers.utf8 cimport valid_end

cdef int _CR

cdef class EightBitMode(Mode):
    cdef Stream _stream
    cdef Buffer _buffer
    cdef Signs _signs
    cdef Utf8Text _utf8
    cdef LineJudge _judge
    cdef Router _router
    cdef DeclarationScanner _declarations

    cpdef enter(self, switch)
    @cython.locals(stop=cython.longlong)
    cpdef step(self)
    cpdef flush(self)
    cdef _account_for(self, Py_ssize_t start, Py_ssize_t end)
    cdef _take_next(self, Py_ssize_t start, Py_ssize_t stop)
    cdef _take_bom(self, Py_ssize_t start)
    @cython.locals(ends_in_cr=bint, awaits_nul=bint)
    cdef _take_line(self, Py_ssize_t start)
    cdef Py_ssize_t _end_of_declaration(self, DeclarationScanner scanner) except? -1
    cdef _apply_declarations(self, Py_ssize_t index)
