"""Translation systems that are trained once on the demo's run, for the tests of this folder."""

import pytest

import somagent


@pytest.fixture(scope="session")
def quick_tuning():
    return {"rounds": 2, "n_best": 50}


@pytest.fixture(scope="session")
def untuned(demo, pairs):
    """Trains a system with the starting weights, and with only the knowledge that is chosen."""

    def train(**chosen):
        settings = {"knowledge": False, "rounds": 0} | chosen
        return somagent.train_system(demo, pairs[::6], settings=settings)

    return train


@pytest.fixture(scope="session")
def system_folder(demo, pairs, quick_tuning, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mt") / "system"
    somagent.train_system(demo, pairs[::6], settings=quick_tuning, out=folder)
    return folder


@pytest.fixture(scope="session")
def system(system_folder):
    return somagent.load_system(system_folder)


@pytest.fixture(scope="session")
def samt(demo, pairs, quick_tuning):
    return somagent.train_system(demo, pairs[::6], settings=quick_tuning | {"system": "samt"})


@pytest.fixture(scope="session")
def with_noun_phrases(untuned):
    return untuned(knowledge=True, noun_phrases=True)
