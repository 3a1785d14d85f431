"""Builds the packed model. Not installed with the library."""
