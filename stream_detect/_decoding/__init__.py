"""The parts of the Decoder. Bytes flow from the router, through a lane if legacy, to the output."""
