"""The drivers for code that has no event loop."""
