"""Setuptools, with one more step: a wheel gets its kernels compiled for the machine that builds it.

So after `pip install .` the first run need not wait for Numba. On any other machine, or with
another Numba, the compiled code is ignored. SOMAGENT_PRECOMPILE=0 leaves the step out.
"""

import configparser
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403  # All other hooks are setuptools' own.
from setuptools.command.build_py import build_py

# These are the requirements that `somagent.society.precompiling` imports. To install the others
# into the build's own environment too would take longer than the compiling.
NEEDED_TO_PRECOMPILE = {
    *("anyascii", "filelock", "icu4py", "lazy-loader", "llvmlite", "mesa", "minisom"),
    *("numba", "numpy", "orjson", "py3langid", "pydantic", "pyyaml", "rapidfuzz", "regex"),
    *("pandas", "scipy", "zstandard"),
}


def _precompiles() -> bool:
    return os.environ.get("SOMAGENT_PRECOMPILE") != "0"


def get_requires_for_build_wheel(config_settings=None):
    setup = configparser.ConfigParser(inline_comment_prefixes="#")
    setup.read("setup.cfg", encoding="utf-8")
    listed = setup["options"]["install_requires"].strip().splitlines() if _precompiles() else []
    needed = [line for line in listed if re.match(r"[\w-]*", line)[0] in NEEDED_TO_PRECOMPILE]
    return build_meta.get_requires_for_build_wheel(config_settings) + needed


class BuildWithKernels(build_py):
    """Copies the package, and then runs the copy, which leaves Numba's caches in it."""

    def run(self):
        super().run()
        if self.editable_mode:
            return
        # Numba would not notice that an earlier build's code has inlined a kernel that has changed.
        for cached in Path(self.build_lib).rglob("*.nb[ci]"):
            cached.unlink()
        if _precompiles():
            self._precompile()

    def _precompile(self):
        command = [sys.executable, "-B", "-m", "somagent.society.precompiling"]
        with tempfile.TemporaryDirectory() as home:
            # With a home and no other cache, Numba writes beside the source.
            variables = os.environ | {"HOME": home, "NUMBA_CACHE_DIR": ""}
            done = subprocess.run(command, cwd=self.build_lib, env=variables, check=False)
        if done.returncode:
            self.warn("The kernels could not be compiled now, so the first run will do it.")
