"""Bytes to facts, with no I/O."""
