from stream_detect._decoding.engine cimport Engine
from stream_detect._decoding.spans cimport Span

cdef class Pipeline:
    cdef readonly Engine engine
    cdef public bint expects_prompts
    cdef object _max_delay, _held_since, _last_look_until, _failure
    cdef bint _has_news, _ended, _is_cut_short

    cdef _next_span(self)
    cdef bint _holds_prompt(self) except? -1
    cdef _raise_failure(self)

cdef class TextPipeline(Pipeline):
    cdef public bint hurries_half_lines

    cpdef next_span(self)

cdef class LinePipeline(Pipeline):
    cdef public bint wants_records
    cdef readonly str unfinished
    cdef object _new_splitter, _splitter, _keepends
    cdef bint _ascii_delimiter

    cdef bint _may_hold_line(self) except? -1
    cdef _last_lines(self)
