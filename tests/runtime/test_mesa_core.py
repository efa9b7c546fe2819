import subprocess
import sys

from conftest import ROOT

SCRIPT = """
import sys
from somagent.runtime import mesa_core
assert not {"mesa.batchrunner", "pandas", "scipy"} & sys.modules.keys()
assert len(mesa_core.Agent.create_agents(mesa_core.Model(), 2)) == 2
import mesa
from mesa import DataCollector
assert mesa.Model is mesa_core.Model and mesa.batch_run and mesa.__version__
from mesa.experimental.data_collection import DataRecorder
assert mesa.experimental.continuous_space.ContinuousSpace
import pandas
class Aged(mesa.Agent):
    def __init__(self, model, age):
        super().__init__(model)
        self.age = age
assert Aged.create_agents(mesa.Model(), 2, pandas.Series([3, 4])).get("age") == [3, 4]
"""


def test_the_rest_of_mesa_is_imported_only_when_it_is_asked_for():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True, cwd=ROOT)
