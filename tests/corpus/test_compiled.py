"""How steps are compiled, and where kernels are cached if the usual places are read-only."""

import os
import subprocess
import sys
import tempfile

import numba
import numpy as np
import pytest
from conftest import ROOT

from somagent.corpus.compiled import inner_step, private_cache_folder

KERNEL = """
from somagent.corpus.compiled import inner_step, kernel

@inner_step
def add(left, right):
    return left + right

@kernel
def double(number):
    return add(number, number)

print(double(21), len(double.stats.cache_hits))
"""
CACHE = f"somagent-kernels-{os.geteuid()}"


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def run_read_only(write, temporary):
    """Files stand where the caches' folders would be made, which stops even root."""
    blocked = write("__pycache__", "")
    variables = {"HOME": str(blocked), "TMPDIR": str(temporary), "PYTHONPATH": str(ROOT)}

    def run(code):
        command = [sys.executable, write("script.py", code)]
        return subprocess.check_output(command, env=variables, text=True)

    return run


def test_an_inner_step_borrows_arrays_and_cannot_make_one():
    """The refusal shows that numba leaves out its runtime, which is what counts references."""

    @inner_step
    def total(numbers):
        return numbers[0] + numbers[1]

    @inner_step
    def count_zeros(size):
        return len(np.zeros(size))

    assert numba.njit(lambda: total(np.ones(2)))() == 2
    with pytest.raises(numba.TypingError, match=r"NRT required|Only accept returning"):
        numba.njit(lambda: count_zeros(2))()


def test_a_read_only_install_caches_in_a_private_folder(run_read_only, temporary):
    assert [run_read_only(KERNEL) for _ in range(2)] == ["42 0\n", "42 1\n"]
    assert (temporary / CACHE).stat().st_mode & 0o777 == 0o700


def test_kernels_run_uncached_if_that_folder_is_open_to_others(run_read_only, temporary):
    (temporary / CACHE).mkdir()
    (temporary / CACHE).chmod(0o777)
    assert run_read_only(KERNEL) == "42 0\n"
    assert not any((temporary / CACHE).iterdir())


def test_plots_need_no_home_and_leave_no_cache(run_read_only, temporary):
    assert run_read_only("import somagent.experiments.sweeps.plots; print('ready')") == "ready\n"
    assert not list(temporary.glob("matplotlib*"))


def test_a_link_is_no_private_folder(temporary, tmp_path):
    (tmp_path / "elsewhere").mkdir(mode=0o700)
    (temporary / CACHE).symlink_to(tmp_path / "elsewhere")
    assert private_cache_folder() is None


def test_a_folder_of_another_account_is_not_used(temporary, monkeypatch):
    other_user = os.geteuid() + 1
    (temporary / f"somagent-kernels-{other_user}").mkdir(mode=0o700)
    monkeypatch.setattr(os, "geteuid", lambda: other_user)
    assert private_cache_folder() is None


@pytest.mark.parametrize(("mode", "is_safe"), [(0o1777, True), (0o777, False), (0o770, False)])
def test_a_shared_temporary_folder_must_be_sticky(temporary, mode, is_safe):
    temporary.chmod(mode)
    assert private_cache_folder() == (temporary / CACHE if is_safe else None)
