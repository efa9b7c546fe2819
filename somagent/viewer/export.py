"""Some pairs of a run as one page that works offline."""

from collections.abc import Iterable
from pathlib import Path

from somagent import output
from somagent.viewer import single_file
from somagent.viewer.catalogue import Catalogue
from somagent.viewer.query import Query
from somagent.viewer.redaction import Redaction

_EXPORTED_PAGE = output.Kind(opening=b"<!doctype html>\n<!-- SOMAgent -->")


def export(catalogue: Catalogue, pairs: Iterable[int], path: Path, *, force: bool = False) -> None:
    """Write a page with the chosen pairs, counted from 1, and no word of the other pairs."""
    output.check_free(path, _EXPORTED_PAGE, force=force, inputs=catalogue.inputs)
    pairs = list(pairs)
    only_these_pairs = {"exported": pairs, "has_gold": False, "saved_to": None}
    answers = {
        "overview?": catalogue.overview(Query()) | only_these_pairs,
        "agents?": catalogue.agents(Query()),
    }
    redaction = Redaction(catalogue.run)
    for number in pairs:
        pair = catalogue.pairs.pair(Query(q=number))
        answers[f"pair?q={number}"] = redaction.of_pair(pair, catalogue.pairs.account(number))
        for i, j in catalogue.pairs.weighed_cells(number):
            answers[f"cell?q={number}&i={i}&j={j}"] = catalogue.pairs.cell(
                Query(q=number, i=i, j=j)
            )
    with output.whole(path, _EXPORTED_PAGE, force=force, inputs=catalogue.inputs) as new:
        new.write_bytes(single_file.page(answers))
