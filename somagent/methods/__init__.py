"""Algorithms as plain functions on arrays. `i` is always source, `j` always target."""
