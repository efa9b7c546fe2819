from builders import trees

from somagent.methods.transfer.predicates import ROLES, derive_graphs


def edges(sentence):
    tree = trees(sentence)
    graph = derive_graphs(tree)
    rows = zip(graph.head, graph.role, graph.dependent, strict=True)
    return {(tree.lemma[head], ROLES[role], tree.lemma[below]) for head, role, below in rows}


def test_a_passive_has_the_graph_of_its_active():
    active = edges("dog/NOUN/2/nsubj chase/VERB/0/root cat/NOUN/2/obj")
    passive = "cat/NOUN/3/nsubj:pass be/AUX/3/aux:pass chase/VERB/0/root "
    passive += "by/ADP/5/case dog/NOUN/3/obl:agent"
    assert edges(passive) == active == {("chase", "ARG1", "dog"), ("chase", "ARG2", "cat")}


def test_a_controlled_verb_gets_its_subject():
    assert ("bark", "ARG1", "dog") in edges("dog/NOUN/2/nsubj try/VERB/0/root bark/VERB/2/xcomp")
    told = "I/PRON/2/nsubj tell/VERB/0/root dog/NOUN/2/obj bark/VERB/2/xcomp"
    assert ("bark", "ARG1", "dog") in edges(told)
