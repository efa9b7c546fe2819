"""A system's grammar, as other decoders read it."""

import pytest

from somagent.errors import ConfigError
from somagent.translation.export import grammar_for


def test_the_grammar_is_in_joshuas_format_and_filtered(samt, system):
    rows = [row.split(" ||| ") for row in grammar_for(samt, ["Die Kinder lesen ein neues Buch."])]
    assert ["[NP]", "die [NOUN,1]", "los [NOUN,1]"] in [row[:3] for row in rows]
    assert ["[GOAL]", "[GOAL,1] [NP,2]", "[GOAL,1] [NP,2]"] in [row[:3] for row in rows]
    assert any("[" in row[1] and ",2]" in row[1] for row in rows if row[0] != "[GOAL]")
    for _, source, target, _ in rows:
        assert {s for s in source.split() if s[0] == "["} == {
            s for s in target.split() if s[0] == "["
        }
        assert "Gitarre" not in source
    with pytest.raises(ConfigError, match="--system samt"):
        next(grammar_for(system, ["a"]))
