"""Parsing, chunking and compound splitting, and what trees say about a link."""
