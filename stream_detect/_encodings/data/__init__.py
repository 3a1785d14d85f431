"""The compressed tables of the codecs that Python lacks."""
