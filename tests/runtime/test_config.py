import pytest
import yaml
from conftest import ROOT

import somagent
from somagent.errors import ConfigError
from somagent.runtime.config import load_society, shipped


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("extends: fast\nseeed: 1", "line 2: seeed: no such setting. Did you mean 'seed'"),
        ("extends: fats", "line 1: extends: .*Did you mean 'fast'"),
        ("extends: fast\nagents:\n  lexcal: {}", "line 3: agents.lexcal: .*Did you mean 'lexical'"),
        ("extends: fast\nagents:\n  cognat: false", "line 3: .*Did you mean 'cognate'"),
        (
            "extends: fast\nagents:\n  lexical:\n    stem_len: 3",
            "line 4: .*Did you mean 'stem_length'",
        ),
        ("extends: fast\nagents:\n  arbiter:\n    threshold: 2", "line 4: .*less than 1"),
        ("extends: fast\nagents:\n  arbiter:\n    method: gdfa", "line 4: .*'grow-diag-final-and'"),
        ("extends: fast\nseed: 1\nseed: 2", "line 3: 'seed' is given twice"),
        ("extends: fast\nagents:\n\tlexical:", "line 3: not valid YAML"),
        ("extends: s.yaml", "in a circle"),
        ("extends: fast\nagents:\n  arbiter:\n    votes: {lexcal: 2}", "line 4: .*'lexical'"),
        ("extends: fast\nagents:\n  arbiter: {budget: 0.1}", "line 3: .*no `contextual`"),
        ("extends: fast\nagents:\n  arbiter: {method: vote, weights: w}", "need `method: learned`"),
        ("extends: fast\nagents:\n  arbiter: {method: union, threshold: 0.9}", "no `threshold`"),
        ("extends: fast\nxmpp:\n  domian: x", "line 3: .*Did you mean 'domain'"),
        ("- fast", "expected `key: value`"),
        ("seed: 1", "agents: Field required"),
        ("agents:\n  mine:\n    class: nowhere.py:Mine", "line 3: .*cannot import"),
        ("a: " + "[" * 5000, "deep"),
        ("a: &a [*a]", "deep"),
        ("seed: !!python/object/apply:os.getpid []", "not valid YAML"),
    ],
    ids=range(21),
)
def test_errors_say_where_and_what(write, content, message):
    with pytest.raises(ConfigError, match=message):
        load_society(write("s.yaml", content))


def test_a_file_extends_another_setting_by_setting(write):
    write("base.yaml", "extends: default\nagents:\n  lexical: {stem_length: 5, hmm_passes: 3}")
    own = "extends: base.yaml\nagents:\n  lexical: {hmm_passes: 1}\n  catena: false"
    config = load_society(write("own.yaml", own))
    lexical = config.agents["lexical"].settings
    assert (config.outline.name, lexical.stem_length, lexical.hmm_passes) == ("own", 5, 1)
    assert "transfer" in config.agents
    assert "catena" not in config.agents
    assert config.digest != load_society("default").digest


@pytest.mark.parametrize("society", [*shipped(), *sorted(ROOT.glob("config/*.yaml"))], ids=str)
def test_the_resolved_file_is_the_same_society(society, write):
    config = load_society(society)
    again = load_society(write("resolved.yaml", yaml.safe_dump(config.resolved(), sort_keys=False)))
    assert again.resolved() == config.resolved()


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ({"catena": {}}, "its agent 'catena' needs the topic 'parse'.*`syntactic`"),
        ({"arbiter": False}, "needs the topic .*`arbiter`"),
    ],
)
def test_an_unmet_need_fails_at_start_up(agents, message):
    with pytest.raises(ConfigError, match=message):
        somagent.align([("a", "b")], settings={"agents": agents})
