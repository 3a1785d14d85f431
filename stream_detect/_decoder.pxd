from stream_detect._decoding.engine cimport Engine
