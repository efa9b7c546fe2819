import pytest

from somagent.corpus.segments import Marked, Tag
from somagent.corpus.tokenise import tokenise
from somagent.jobs.projection.seams import divided


@pytest.mark.parametrize(
    ("source", "spans", "target", "tokens"),
    [
        ("FileSave on iPad", [(0, 4), (4, 8)], "DateiSichern am iPad", "Datei Sichern am iPad"),
        ("Big Blue e-mail", [(0, 8)], "Big Blue-E-Mail", "Big Blue E-Mail"),
        ("CO2 in an A4", [(2, 3)], "CO2 im A4", "CO 2 im A4"),
        ("A big file", [(2, 5)], "Eine XL-MiniDatei2", "Eine XL-MiniDatei2"),
    ],
)
def test_a_target_word_is_divided_only_where_a_tag_may_stand(source, spans, target, tokens):
    tags = [Tag(*span, "g", "pair") for span in spans]
    _, marked = divided(Marked(source, "", tags), Marked(target), tags)
    assert (tokenise([marked]).sentence(0), len(marked)) == (tokens.split(), len(target))
