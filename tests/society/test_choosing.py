"""What the options of a run choose."""

import pytest

import somagent
from somagent.errors import SomagentError
from somagent.methods.syntax import pipelines
from somagent.society.aligning import run_of
from somagent.society.choosing import new_society
from somagent.society.options import Options


def test_a_run_refuses_languages_that_its_text_contradicts(fast_folder):
    with pytest.raises(SomagentError, match="wrong way round"):
        run_of(fast_folder, src_lang="es", tgt_lang="de")


def test_one_language_with_a_pipeline_chooses_the_default_society(monkeypatch):
    monkeypatch.setattr(pipelines, "installed", {"de": "de_core_news_md"}.get)
    for languages, name in {("de", None): "default", (None, "es"): "fast"}.items():
        assert new_society(Options(), languages, parsed=False).outline.name == name


def test_links_only_gives_the_same_links_without_the_agents_effects(fast_folder, pairs):
    run = somagent.align(pairs, links_only=True)
    assert run.links() == somagent.load(fast_folder).links()
    assert not any(link.agents for link in run[0].links)
