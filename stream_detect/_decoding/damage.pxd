cimport cython

from stream_detect._decoding.hold_queue cimport RawLine
from stream_detect._layout.scanning cimport first_high, piece
from stream_detect._model.model cimport Model
from stream_detect._probers.coding_scheme cimport scheme_of
from stream_detect._probers.distribution cimport distribution_of
from stream_detect._probers.sequences cimport SequenceModel
from stream_detect._probers.utf8 cimport is_convincing, is_cut, may_have_surrogates, valid_end, words
from stream_detect._probers.words cimport WordModel

cdef int UTF8, NEVER, _FIRST_MIXTURE, _FOREIGN_WORD, _CUT_CHARACTER, _STRAY_BYTE
cdef int _RARE_TEXT_BYTE, _SWITCH_AT_FIELD, _SWITCH_IN_FIELD

@cython.final
cdef class _Cluster:
    cdef Py_ssize_t start, end
    cdef int as_utf8, beside_legacy, as_legacy

@cython.final
cdef class Scales:
    cdef Model _model
    cdef bytes _data
    cdef Py_ssize_t _hypothesis, _encoding, _start, owed
    cdef int legacy_prior, utf8_prior
    cdef bint expects_utf8, follows_utf8, has_legacy

    @cython.locals(cluster=_Cluster)
    cdef int utf8_lead(self) except? -1
    @cython.locals(cluster=_Cluster)
    cdef list legacy_parts(self)
    cdef int utf8_saving(self, list found) except? -1
    cdef int _among_utf8(self, _Cluster cluster) except? -1
    @cython.locals(cluster=_Cluster)
    cdef list _weighed_clusters(self)
    @cython.locals(cost=int, text=str)
    cdef _weigh(self, _Cluster cluster, bint is_cjk_text)
    @cython.locals(pairs=SequenceModel)
    cdef int _as_cut_utf8(self, bytes word, Py_ssize_t end) except? -1
    @cython.locals(pairs=SequenceModel)
    cdef bint _is_utf8_up_to(self, Py_ssize_t index) except? -1
    cdef int _as_legacy(self, bytes word) except? -1
    cdef int _as_native(self, str text) except? -1
    @cython.locals(pairs=WordModel)
    cdef int _as_characters(self, str text) except? -1
    cdef bint _is_cjk_text(self) except? -1
    @cython.locals(cluster=_Cluster)
    cdef int _switch_cost(self, list clusters, Py_ssize_t index) except? -1
    @cython.locals(cluster=_Cluster, index=object, utf8_path=object, legacy_path=object)
    @cython.locals(in_utf8=cython.longlong, in_legacy=cython.longlong)
    cdef tuple _cheapest_path(self, list clusters)

cpdef bytes without_surrogates(bytes data)
@cython.locals(cluster=_Cluster)
cpdef RawLine without_utf8(RawLine line)
cdef list _clusters(bytes data, Py_ssize_t start)
cdef bint _may_be_trail_byte(bytes data, Py_ssize_t at) except? -1
cdef Py_ssize_t _trail_bytes(bytes data, Py_ssize_t start) except? -1
@cython.locals(at=Py_ssize_t)
cdef bytes _word(bytes data, Py_ssize_t start, Py_ssize_t end)
cdef bytes _neighbour(bytes data, Py_ssize_t at)
cdef bint _has_other_script(str text) except? -1
