"""What we know about each encoding: its record, its labels and how to read it."""
