"""Lending a parse to the side that has no pipeline, from the trees of the other side.

`projection` carries what it can through the links. `tagger`, `lemma_groups`, `parser` and
`labeller` learn from that to complete it, and `pipeline` puts them together.
"""
