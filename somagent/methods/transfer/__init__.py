"""Predicate-argument graphs, and the transfer rules that are learned from them.

While aligning, the Transfer agent uses `predicates` and `rule_links`, which work on arrays.

`somagent rules` uses the other modules, which work on graphs in the shape of MRS.
`dependency_graphs` makes such graphs from trees, `graph_alignment` links their nodes, `graph_units`
cuts a linked pair into units, `rule_extraction` writes a unit as a rule, `rule_learning` gathers
the rules of a corpus, and `rule_application` translates a graph with them.
"""
