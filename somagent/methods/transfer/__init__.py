"""Predicate-argument graphs, and the transfer rules that are learned from them."""
