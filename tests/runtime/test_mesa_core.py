import subprocess
import sys

from conftest import ROOT

SCRIPT = """
import sys
from somagent.runtime import mesa_core
assert "mesa.batchrunner" not in sys.modules
import mesa
from mesa import DataCollector
assert mesa.Model is mesa_core.Model and mesa.batch_run and mesa.__version__
"""


def test_the_rest_of_mesa_is_imported_only_when_it_is_asked_for():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True, cwd=ROOT)
