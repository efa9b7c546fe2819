from builders import trees

from somagent.methods.syntax import chunking


def test_chunks_and_roles():
    tree = trees(
        "the/DET/3/det old/ADJ/3/amod dog/NOUN/5/nsubj has/AUX/5/aux given/VERB/0/root "
        "us/PRON/5/iobj bones/NOUN/5/obj in/ADP/9/case town/NOUN/5/obl ./PUNCT/5/punct"
    )
    assert (
        " ".join(chunking.chunks(tree).tolist()) == "B-NP I-NP I-NP B-VP I-VP B-NP B-NP B-PP B-NP O"
    )
    assert chunking.roles(tree).tolist() == [
        *["subject"] * 3,
        "verb",
        "verb",
        "object",
        "object",
        "",
        "",
        "",
    ]
