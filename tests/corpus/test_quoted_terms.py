from somagent.corpus import term_lists
from somagent.corpus.reading import Reader


def test_a_list_whose_cells_are_all_quoted_gives_the_bare_terms(write):
    path = write("terms.tsv", '"basket"\t"Warenkorb"\n"order"\t"Bestellung"\n')
    assert term_lists.read(path, Reader()) == [("basket", "Warenkorb"), ("order", "Bestellung")]
