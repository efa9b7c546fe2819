"""Predicate-argument graphs, and the transfer rules that are learned from them.

From trees: `predicates` gives roles, and `valency` each predicate's slots. `selection` counts which
translations arguments select. `candidates` finds the places where a contrastive rule might hold,
`contrasts` tests them, and `contrast_list` lists the rules for people. `dependency_graphs` makes
graphs in the shape of MRS, for which `tree_rules`, `phrase_patterns` and `argument_classes` write
rules.

From MRS: `graph_alignment` links the nodes of two graphs, `graph_units` cuts a linked pair into
units, `rule_extraction` writes a unit as a rule, and `rule_learning` gathers a corpus's rules.

`rule_application` translates a graph with rules of either origin.
"""
