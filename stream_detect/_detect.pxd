from stream_detect._decoding.engine cimport Engine, answer_for, finished_engine
from stream_detect._layout.plain cimport plain_encoding
