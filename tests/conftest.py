import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

import somagent
from somagent.corpus.formats import conllu

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# The tests' tiny corpora stand for large ones, and so do not get the encoder unless they ask for it.
os.environ["SOMAGENT_SMALL_CORPUS"] = "0"

ROOT = Path(__file__).parents[1]
SAMPLE = [ROOT / "somagent" / "sample" / f"{language}.conllu" for language in ("de", "es")]
HAS_SPADE = bool(find_spec("spade"))
needs_spade = pytest.mark.skipif(not HAS_SPADE, reason="needs the spade extra")
collect_ignore = [] if HAS_SPADE else ["runtime/test_spade.py"]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """The indexes of the tests' runs stay out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOMAGENT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def children_without_torch():
    """The processes that tests start lack torch, as after `pip install .`.

    That also saves each of them two seconds, since spaCy imports torch wherever it finds it.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT / "tests" / "without_torch"), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def pairs():
    """The demo's sample as raw text."""
    return list(zip(*([s.text for s in conllu.read(path)] for path in SAMPLE), strict=True))


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "run"
    somagent.align_files(*SAMPLE, src_lang="de", tgt_lang="es", out=folder)
    return folder


@pytest.fixture(scope="session")
def demo(demo_folder):
    return somagent.load(demo_folder)


@pytest.fixture(scope="session")
def fast_folder(pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fast") / "run"
    somagent.align(pairs, out=folder)
    return folder


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("SOMAGENT_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the evaluation data; set SOMAGENT_DATA")
    return folder


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def command(tmp_path):
    """Runs the real command line in a scratch folder, and checks its exit status."""

    def command(*arguments, status=0, env=None, **options):
        options.setdefault("stdout", subprocess.PIPE)
        options.setdefault("cwd", tmp_path)
        done = subprocess.run(
            [sys.executable, "-m", "somagent", *map(str, arguments)],
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | (env or {}),
            check=False,
            **options,
        )
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    return command
