"""Noun phrases, translated apart and reranked (Koehn 2003)."""
