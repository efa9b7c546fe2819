"""The trace on disk tells what the trace in memory does."""

import pytest
from conftest import SAMPLE

import somagent
from somagent.blackboard import topics
from somagent.corpus.evidence import Effects, Evidence, Verdict
from somagent.corpus.findings import Vectors
from somagent.runs import tracing
from somagent.runs.why import why


@pytest.fixture(scope="module")
def in_memory(demo):
    """A run's model holds its last conversation again, with every payload whole."""
    return somagent.align_files(*SAMPLE, model=demo)


def test_every_pair_is_told_as_before_it_was_stored(demo, in_memory):
    assert list(demo) == list(in_memory)
    for pair in range(1, len(demo), 40):
        assert demo.explain(pair) == in_memory.explain(pair)
        stored, whole = (
            [e.items for e in tracing.search(run, pair=pair) if e.envelope.topic != "effects"]
            for run in (demo, in_memory)
        )
        assert stored == whole


def test_only_opinions_drafts_effects_and_vectors_are_abridged(demo, in_memory):
    for stored, whole in zip(demo.board.messages, in_memory.board.messages, strict=True):
        kept, posted = stored.handle.get(), whole.handle.get()
        if stored.envelope.topic == topics.DRAFT.name:
            assert isinstance(kept, Verdict)
            assert kept.cells.same_as(posted.cells)
            assert kept.links.same_as(posted.links)
            assert kept.confidence == pytest.approx(posted.confidence, abs=0.0026)
        elif isinstance(posted, Effects):
            assert abs(kept.without - posted.without).max() < 0.00026
        elif type(posted) not in (Evidence, Vectors):
            assert kept.same_as(posted), stored.envelope


def test_a_link_that_only_the_last_draft_has_is_explained_from_disk(fast_folder, tmp_path):
    pair = "Der Hund schläft. Die Suppe ist heute zu salzig.", "El perro duerme."
    somagent.align([pair], model=fast_folder, out=tmp_path / "run")
    told = why(somagent.load(tmp_path / "run"), 1, ".-.", width=1000)
    assert "is in a sentence that the other side lacks" in told


def test_the_trace_takes_a_fraction_of_the_memory_that_it_did(demo_folder, in_memory):
    on_disk = sum(file.stat().st_size for file in (demo_folder / "trace").glob("*.npz"))
    assert on_disk < sum(message.handle.get().nbytes for message in in_memory.board.messages) / 5
