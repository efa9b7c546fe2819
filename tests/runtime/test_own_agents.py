"""A user's agent can do all that a shipped one can, and its mistakes are told by its own lines."""

import datetime
import io
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from conftest import SAMPLE, needs_spade
from hypothesis import given
from hypothesis import strategies as st

import somagent
from somagent.blackboard import topics
from somagent.blackboard.pairs import pairs as pairs_of
from somagent.corpus import column_files, plain_json
from somagent.corpus.columns import Columns
from somagent.errors import AgentError, ConfigError
from somagent.methods.arbiter import effects
from somagent.runs import tracing
from somagent.runtime.config import load_society
from somagent.viewer.catalogue import Catalogue
from somagent.viewer.query import Query

PAIRS = [("a b c", "x y z"), ("d", "w")]
HEAD = """\
from dataclasses import dataclass
from somagent.agents.base import *
from somagent.blackboard.message import Post
from somagent.blackboard.pairs import pairs
from somagent.blackboard.topics import *
from somagent.corpus.annotations import *
"""
# It counts words, in a dict with tuples as keys, and asks itself about them.
COUNTER = """
ASKED, COUNTS = Topic("asked", performative="query-ref"), Topic("counts")

@dataclass(frozen=True, eq=False)
class Table(Columns):
    sizes: dict

TABLES = Topic("tables", Table)

class Mine(Agent):
    def behaviours(self):
        yield Behaviour(self.ask, ASKED)
        yield Behaviour(self.answer, (COUNTS, TABLES), answers=ASKED)
        yield Behaviour(self.annotate, ANNOTATIONS, needs=(COUNTS, TABLES))
    def ask(self, view):
        yield Post(ASKED, [pair.source[0] for pair in pairs(view)])
    def answer(self, view):
        yield Post(COUNTS, [{w: (self.memory or {}).get((w, 0), 0)} for w in view[ASKED]])
        yield Post(TABLES, Table({"shard": {len(view.text)}}))
    def annotate(self, view):
        assert view[TABLES].sizes == {"shard": {len(view.text)}}
        spans = [[Span(str(n), source=[0]) for n in p[COUNTS].values()] for p in pairs(view)]
        yield Post(ANNOTATIONS, Annotations.of(view.text, spans={"count": spans}))
    def revise(self, corpus):
        self.memory = {}
        for words in corpus.map(lambda view: list(view[ASKED])):
            for word in words:
                self.memory[word, 0] = self.memory.get((word, 0), 0) + 1
"""
COUNTED = [("a b", "x y"), ("c", "z"), ("a", "x")]


@pytest.fixture
def society(write):
    def society(code, more=""):
        write("mine.py", HEAD + code)
        return write("s.yaml", f"extends: fast\n{more}agents:\n  mine: {{class: 'mine.py:Mine'}}")

    return society


def counts(run):
    return [pair.spans[0].label for pair in run]


def files(folder):
    paths = (path for path in folder.rglob("*.*") if path.name != "timings.csv")
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_a_dict_is_learned_and_reloaded_and_the_run_opens_without_the_code(society, tmp_path):
    out = tmp_path / "run"
    assert counts(somagent.align(COUNTED, society=society(COUNTER), out=out)) == ["2", "1", "2"]
    assert counts(somagent.align([("a", "x")], model=out, trust_code=True)) == ["2"]
    (tmp_path / "mine.py").unlink()
    del Columns.kinds["mine:Table"]  # Now it is as in a new process.
    run = somagent.load(out)
    assert run.learned["mine"].value == {("a", 0): 2, ("c", 0): 1}
    assert "counts: a: 2" in run.explain(1)
    said = {entry.envelope.topic: entry.items for entry in tracing.search(run, pair=2)}
    assert said["asked"] == ("c",) and said["annotations"] == ("count: c = 1",)
    assert Catalogue(run).pairs.pair(Query(q=1))["spans"][0]["label"] == "2"


@needs_spade
def test_spade_and_a_resumed_run_give_the_same_bytes(society, tmp_path):
    def stop_in_the_last_conversation(step, done, total):
        if (step, done) == ("aligning", 1) and "mine: revise" in steps:
            raise KeyboardInterrupt
        steps.add(step)

    options, steps = {"society": society(COUNTER, "shard_size: 2\n"), "notify": print}, set()
    somagent.align(COUNTED, out=tmp_path / "mesa", **options)
    somagent.align(COUNTED, out=tmp_path / "spade", runtime="spade", **options)
    options["out"] = tmp_path / "resumed"
    with pytest.raises(KeyboardInterrupt):
        somagent.align(COUNTED, progress=stop_in_the_last_conversation, **options)
    steps.clear()
    somagent.align(COUNTED, progress=lambda step, *_: steps.add(step), **options)
    assert "mine: revise" not in steps
    assert files(tmp_path / "mesa") == files(tmp_path / "spade") == files(tmp_path / "resumed")


def test_revise_gets_a_lesson_unless_the_society_says_otherwise(society):
    assert load_society(society(COUNTER)).outline.lessons == 1
    assert load_society(society(COUNTER, "lessons: 0\n")).outline.lessons == 0
    assert load_society("fast").outline.lessons == 0


def test_study_comes_before_the_first_turn_without_being_asked_for(society):
    code = """
class Mine(Agent):
    def behaviours(self): yield Behaviour(self.say, Topic("sizes"))
    def study(self, corpus): return {"pairs": sum(corpus.map(lambda view: len(view.text)))}
    def say(self, view): yield Post(Topic("sizes"), [self.memory] * len(view.text))
"""
    assert "sizes: pairs: 2" in somagent.align(PAIRS, society=society(code)).explain(1)


@pytest.mark.parametrize("topic", ["PRIORS", "EVIDENCE"])
def test_two_behaviours_on_one_topic_are_both_heard(society, topic):
    code = f"""
class Mine(Agent):
    vote = 9
    def behaviours(self):
        yield Behaviour(self.first, {topic})
        yield Behaviour(self.second, {topic})
    def first(self, view): yield Post({topic}, Evidence.of([{{(0, 2): 1}}, {{}}]))
    def second(self, view): yield Post({topic}, Evidence.of([{{(2, 0): 1}}, {{}}]))
"""
    crossed = {(0, 2), (2, 0)}
    assert crossed.isdisjoint(somagent.align(PAIRS, society="fast").links()[0])
    run = somagent.align(PAIRS, society=society(code))
    assert crossed <= {(link.source, link.target) for link in run[0].links if "mine" in link.agents}


def test_parses_disputes_and_links_are_plain_objects(demo):
    view = demo.board.view(0)
    pair, enriched = list(pairs_of(view))[5], demo[5]
    assert pair.target == [token.text for token in enriched.target.tokens]
    assert [tuple(word) for word in pair.source_parse] == [
        (t.lemma, t.upos, t.features, t.head, t.relation) for t in enriched.source.tokens
    ]
    assert list(pair.links) == [(link.source, link.target) for link in enriched.links]
    disputed = [[dispute[:2] for dispute in pair.disputes] for pair in pairs_of(view)]
    assert any(disputed) and disputed == list(map(view[topics.DISPUTES].links, range(len(demo))))


def test_shipped_classes_give_the_same_links_under_other_names(demo, write, tmp_path):
    config = load_society("default")
    agents = "".join(
        f"  agent{number}: {{class: 'somagent.agents.{name}:{name.title()}'}}\n"
        for number, name in enumerate(reversed(config.agents))
    )
    society = write("s.yaml", f"lessons: {config.outline.lessons}\nagents:\n{agents}")
    options = {"src_lang": "de", "tgt_lang": "es", "out": tmp_path / "run"}
    run = somagent.align_files(*SAMPLE, society=society, **options)
    assert run.board.view(0)[topics.LINKS].same_as(demo.board.view(0)[topics.LINKS])
    assert somagent.align_files(*SAMPLE, model=tmp_path / "run").links() == demo.links()


def test_a_budget_needs_an_agent_that_reads_escalations(society):
    code = """
class Mine(Agent):
    def behaviours(self): yield Behaviour(self.say, EVIDENCE, answers=%s)
    def say(self, view): yield from ()
"""
    budget = {"agents": {"arbiter": {"budget": 0.5}}}
    assert "mine" in load_society(society(code % "ESCALATIONS"), budget).agents
    with pytest.raises(ConfigError, match="nor another that reads escalations"):
        load_society(society(code % "DISPUTES"), budget)


def test_effects_are_measured_only_when_they_are_read(monkeypatch, tmp_path):
    calls, measure = [], effects.measure
    monkeypatch.setattr(effects, "measure", lambda *given: calls.append(1) or measure(*given))
    run = somagent.align([("Peter kommt", "Peter viene")], society="fast")
    assert run.links()[0] and not calls
    assert "cognate" in run[0].links[0].agents and run.explain(1)
    assert calls == [1]


SAYS = "def behaviours(self): yield Behaviour(self.say, (PRIORS, Topic('notes'), ANNOTATIONS))\n"
QUIET = SAYS + "def say(self, view): yield from ()\n"
SAY = SAYS + "def say(self, view):\n    pass\n    "
MISTAKES = {
    "KeyError: 'x'": SAY + "yield {}['x']  # here",
    "IndexError": SAY + "yield view.text.source.sentence(9)  # here",
    "without declaring it": SAY + "yield next(pairs(view)).source_parse  # here",
    "outside its sentence": SAY + "yield Post(PRIORS, Evidence.of([{(0, 9): 1}, {}]))  # here",
    "must post Evidence on 'priors', not dict": SAY + "yield Post(PRIORS, {})  # here",
    "must yield `Post": SAY + "yield Evidence.of([{}, {}])  # here",
    "values for 1 pairs": SAY + "yield Post(Topic('notes'), [1])  # here",
    "type object cannot be stored": SAY + "yield Post(Topic('notes'), [object(), 1])  # here",
    "twice": SAY + "for _ in 'ab': yield Post(Topic('notes'), [1, 2])  # here",
    "must `yield`": SAYS + "def say(self, view): return Post(Topic('notes'), [1, 2])  # here",
    "positional argument": SAYS + "def say(self): yield  # here",
    "takes topics": "def behaviours(self): yield Behaviour(self.close, 'priors')  # here",
    "must yield only": "def behaviours(self): yield self.close  # here",
    "super": QUIET + "def __init__(self, settings, situation): pass  # here",
    "ZeroDivisionError": QUIET
    + "def revise(self, corpus):\n    return list(corpus.map(\n        lambda view: 1 / 0))  # here",
    "type Mine cannot be stored": QUIET + "def revise(self, corpus): return {1: self}  # here",
    "FileNotFoundError": QUIET + "def study(self, corpus): open('/no/such/file')  # here",
    "NameError": QUIET + "vote = strong  # here",
    "SyntaxError": QUIET + "vote = = 1  # here",
}


def with_mistake(cause):
    code = "class Mine(Agent):\n" + "".join(f"    {line}\n" for line in MISTAKES[cause].split("\n"))
    return code, (HEAD + code).split("# here")[0].count("\n") + 1


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_is_told_with_the_agent_the_line_and_the_cause(society, cause):
    code, line = with_mistake(cause)
    with pytest.raises(ConfigError, match=rf"\bmine\b.*mine\.py, line {line}\b.*{cause}"):
        somagent.align(PAIRS, society=society(code))


@needs_spade
def test_a_mistake_is_told_alike_from_another_process(society):
    code, line = with_mistake("KeyError: 'x'")
    told = rf"^The agent 'mine' failed in \S+mine\.py, line {line} \(say\): KeyError: 'x'$"
    with pytest.raises(AgentError, match=told):
        somagent.align(PAIRS, society=society(code), runtime="spade")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("class Mine(Agent): pass", "must define `behaviours`"),
        ("class Mien(Agent): pass", "named 'Mine'.*Mien"),
        ("NOTES = Topic('notes', dict)", "line 7.*leave it out"),
        (
            "class Mine(Agent):\n def behaviours(self): yield Behaviour(print, Topic('links'))",
            "'mine' has a topic 'links' that differs",
        ),
    ],
)
def test_an_unfit_class_is_refused_at_start_up(society, code, message):
    with pytest.raises(ConfigError, match=message):
        somagent.align(PAIRS, society=society(code))


KEYS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.dates(),
    lambda inner: st.tuples(inner, inner) | st.frozensets(inner, max_size=3),
    max_leaves=4,
)
VALUES = st.recursive(
    KEYS | st.sets(KEYS, max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@given(VALUES)
def test_a_plain_value_comes_back_as_it_was(value):
    assert plain_json.loads(plain_json.dumps(value)) == value


def test_a_users_record_holds_plain_values_and_displaces_no_shipped_one():
    from somagent.methods.kernels import tables

    @dataclass(frozen=True, eq=False)
    class Table(Columns):
        content: object

    content = {"seen": Counter("aab"), "when": datetime.datetime(2020, 5, 3), "row": np.eye(2)}
    again = column_files.load(io.BytesIO(column_files.to_bytes(Table(content)))).content
    assert again["seen"].most_common(1) == [("a", 2)] and again["when"] == content["when"]
    assert np.array_equal(again["row"], content["row"])
    shipped = column_files.to_bytes(tables.Tally().table())
    assert type(column_files.load(io.BytesIO(shipped))) is tables.Table
