"""Subword vectors from a multilingual encoder, and the link evidence that they give."""
