"""Phrase pairs that agree with the links, and their scores."""
