import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

from somagent.runtime.config import SHIPPED_AGENTS, Outline, Xmpp, shipped_class
from somagent.translation.settings import Settings

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
WITH_COMMAND = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def rows_of(model):
    for key, field in model.model_fields.items():
        unset = field.is_required() or field.default in (None, "")
        default = "" if unset else f"`{json.dumps(field.default).strip(chr(34))}`"
        yield f"| `{key}` | {default} | {field.description} |"


def settings_tables():
    """Paste the output at the end of docs/societies.md after changing a setting."""
    sections = {"The top level": Outline, "`xmpp`": Xmpp}
    for name in SHIPPED_AGENTS:
        sections[f"`{name}`"] = shipped_class(name).settings_type
    lines = []
    for title, model in sections.items():
        if model.model_fields:
            lines += ["", f"### {title}", "", "| Key | Default | Meaning |", "|---|---|---|"]
        lines += rows_of(model)
    return "\n".join(lines) + "\n"


def test_the_settings_tables_are_current():
    assert (ROOT / "docs" / "societies.md").read_text().endswith(settings_tables()), (
        settings_tables()
    )


def test_the_tutorial_works_as_printed(tmp_path):
    text = (ROOT / "docs" / "new-agent.md").read_text()
    *files, commands = re.findall(r"^```\w*\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    for name, content in zip(
        ("terms.tsv", "glossary_agent.py", "glossary.yaml"), files, strict=True
    ):
        assert content == (ROOT / "examples" / name).read_text()
        (tmp_path / name).write_text(content)
    assert len(files[1].splitlines()) < 40
    told = subprocess.check_output(
        ["sh", "-ec", commands], cwd=tmp_path, env=WITH_COMMAND, text=True
    )
    assert "Bahnhof–estación is linked" in told
    assert "glossary" in told


@pytest.mark.parametrize("name", ["jobs.md", "translation.md"])
def test_the_recipes_work_as_printed(name, tmp_path):
    for folder in ("somagent", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    recipes = re.findall(
        r"^```sh\n(.*?)^```", (ROOT / "docs" / name).read_text(), re.DOTALL | re.MULTILINE
    )
    told = subprocess.check_output(
        ["sh", "-ec", "".join(recipes)], cwd=tmp_path, env=WITH_COMMAND, text=True
    )
    if name == "translation.md":
        assert told.startswith("La comisión rechaza la propuesta.\n")
    else:
        assert 'libro <pc id="1">viejo</pc>.<ph id="2"/>' in (tmp_path / "tagged.xlf").read_text()
        assert (
            (tmp_path / "entities.es.conll")
            .read_text()
            .startswith("El\tB-ORG\ngobierno\tI-ORG\nrechaza\tO")
        )
        assert (
            "ist klein. Sie hat aber einen Balkon, von dem man den Hafen sieht. ||| El piso" in told
        )


def test_the_table_of_translation_settings_is_current():
    table = "\n".join(rows_of(Settings))
    assert table in (ROOT / "docs" / "translation.md").read_text(), table


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_python_examples_run(page, demo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page.name == "querying.md":  # Its examples open a run that they do not make.
        (tmp_path / "run").symlink_to(demo_folder)
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        goal = page.parent / path if path else page
        assert goal.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", goal.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})
