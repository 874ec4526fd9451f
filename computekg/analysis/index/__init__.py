"""The parts of the read index: what a snapshot holds, arranged so that questions are cheap."""
