"""Sampling the worlds that a seat cannot tell apart, and playing them out."""
