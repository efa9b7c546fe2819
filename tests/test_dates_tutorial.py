import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from conftest import ROOT

import somagent


def test_the_tutorial_works_as_printed(tmp_path):
    text = (ROOT / "docs" / "dates-agents.md").read_text()
    code, society, commands, shown, _ = re.findall(r"^```\w*\n(.*?)^```", text, re.S | re.M)
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    assert code == (examples / "dates_agents.py").read_text()
    assert society == (examples / "dates.yaml").read_text()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "COLUMNS": "1000"}
    told = subprocess.check_output(["sh", "-ec", commands], cwd=tmp_path, env=env, text=True)
    for line in shown.splitlines():
        assert line in told
    shutil.rmtree(examples)
    run = somagent.load(tmp_path / "dated")
    assert run.learned["calendar"].value == {"enero": 1, "marzo": 3, "mayo": 5}
    months = {t.text: t.annotations["month"] for t in run[0].target.tokens if t.annotations}
    assert months == {"mayo": "05", "enero": "01"}
    agents = dict(zip(run[0].words, (link.agents for link in run[0].links), strict=True))
    assert "dates" in agents["Mai", "mayo"]
