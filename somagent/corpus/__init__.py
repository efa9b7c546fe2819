"""Bitext, tokens, links and trees as columnar arrays, and the file formats that hold them."""
