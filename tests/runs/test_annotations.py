import pytest
from builders import bitext

import somagent
from somagent.agents.base import Agent, Behaviour
from somagent.blackboard.message import Post
from somagent.blackboard.topics import ANNOTATIONS
from somagent.corpus.annotations import Annotations, Span
from somagent.runs.pairs import Span as FoundSpan

PAIRS = [("a b", "x y"), ("er gab es zu", "lo admitió")]


class Marker(Agent):
    def behaviours(self):
        yield Behaviour(self.mark, posts=(ANNOTATIONS,))

    def mark(self, view):
        idioms = [[], [Span("zugeben", source=[3, 1], target=[1], confidence=0.5)]]
        cases = [[], [Span("acc", source=[2], target=[0])]]
        found = Annotations.of(view.text, fields={"case": cases}, spans={"idiom": idioms})
        yield Post(ANNOTATIONS, found)


def test_annotations_reach_the_pairs_and_the_trace(write, tmp_path):
    agents = f"{{lexical: {{}}, arbiter: {{}}, marker: {{class: '{__file__}:Marker'}}}}"
    somagent.align(PAIRS, society=write("s.yaml", f"agents: {agents}"), out=tmp_path / "run")
    run = somagent.load(tmp_path / "run")
    assert run[0].spans == () and run[0].source.tokens[0].annotations == {}
    assert run[1].spans == (FoundSpan("idiom", "zugeben", (1, 3), (1,), 0.5),)
    assert [token.annotations for token in run[1].target.tokens] == [{"case": "acc"}, {}]
    assert list(run) == run[:]
    told = run.explain(2, width=200)
    assert "idiom: gab … zu ↔ admitió = zugeben; case: es = acc; case: lo = acc" in told


@pytest.mark.parametrize(
    ("spans", "fault"),
    [([[]], "1 pairs where the shard has 2"), ([[Span("x", target=[2])], []], "outside")],
)
def test_spans_must_fit_the_text(spans, fault):
    text = bitext(*PAIRS)
    assert fault in Annotations.of(text, spans={"idiom": spans}).fault(text)
    with pytest.raises(ValueError, match=fault):
        Annotations.of(text, fields={"case": spans})
