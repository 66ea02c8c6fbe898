"""The benchmark's tracks: from methods to a sweep, and from that sweep to a comparison."""
