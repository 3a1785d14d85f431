"""Turn a byte stream of unknown encoding into correct text while it is still arriving."""
