"""Matching the sentences of two texts, for `somagent sentences` and for pairs of paragraphs."""
