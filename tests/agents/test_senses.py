from xml.etree import ElementTree

import pytest
from conftest import ROOT, SAMPLE

import somagent
from somagent.errors import ConfigError, InputError

LOPEZ = ROOT / "config" / "lopez.yaml"
OBJECTS = {"jugar": ("Fußball", "Karten", "Schach"), "tocar": ("Klavier", "Gitarre", "Flöte")}
EXAMPLES = [
    ("Bank", "Die Bank gibt mir einen Kredit.", "money"),
    ("Bank", "Ich bringe mein Geld zur Bank.", "money"),
    ("Bank", "Die Banken erhöhen die Zinsen.", "money"),
    ("Bank", "Wir sitzen auf der Bank im Park.", "seat"),
    ("Bank", "Die Bank unter dem Baum ist aus Holz.", "seat"),
    ("Bank", "Im Garten stehen zwei Bänke.", "seat"),
]
QUERIES = [
    ("bank", "Die Bank verlangt Gebühren für das Konto."),
    ("bank", "Auf der Bank an der Wiese liegt Laub."),
]


def tsv(*rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def senses_of_spielen(run):
    found = {}
    for pair in run:
        for token in pair.source.tokens:
            if (
                token.head >= 0
                and (verb := pair.source.tokens[token.head]).lemma == "spielen"
                and verb.sense
            ):
                found.setdefault(token.text, set()).add(verb.sense)
    return found


def test_the_demo_learns_both_senses_of_spielen(demo):
    found = senses_of_spielen(demo)
    assert all(found[word] == {sense} for sense, words in OBJECTS.items() for word in words)


def test_the_senses_come_from_the_text_and_not_from_a_list(tmp_path):
    paths = [tmp_path / path.name for path in SAMPLE]
    for path, original in zip(paths, SAMPLE, strict=True):
        path.write_text(original.read_text().replace("\ttocar\t", "\ttañer\t"))
    assert senses_of_spielen(somagent.align_files(*paths))["Klavier"] == {"tañer"}


def test_a_run_tags_new_text_from_the_source_alone_and_abstains(demo):
    tagger = somagent.SenseTagger(demo)
    for sense, words in OBJECTS.items():
        tags = tagger.tag(("spielen", f"Die Tante spielt gern {word}.") for word in words)
        assert [tag.sense for tag in tags] == [sense] * 3
    lines = list(tagger.export(["Die Tante spielt Klavier.", "", "Der Hund bellt."]))
    assert lines == ["Die Tante spielt#tocar Klavier .", "", "Der Hund bellt ."]
    strict = somagent.align_files(
        *SAMPLE, src_lang="de", settings={"agents": {"semantic": {"least_confidence": 0.8}}}
    )
    assert list(somagent.SenseTagger(strict).export(["Gespielt!", "Er spielt Schach."])) == [
        "Gespielt !",
        "Er spielt#jugar Schach .",
    ]


def test_a_sense_answer_changes_a_link(write):
    """Both verbs are translations of `spielt`, and position favours the wrong one."""
    new = [("Er spielt Schach", "toca o juega")]
    links = {}
    for name, semantic in (("with", "{}"), ("without", "false")):
        society = write("s.yaml", f"extends: default\nagents:\n  semantic: {semantic}")
        model = somagent.align_files(*SAMPLE, society=society, src_lang="de", tgt_lang="es")
        links[name] = {
            target
            for source, target in somagent.align(new, model=model)[0].words
            if source == "spielt"
        }
    assert links["with"] == {"juega"}
    assert "toca" in links["without"]


def test_learn_tag_and_show_on_the_command_line(command, write, tmp_path):
    write("examples.tsv", tsv(("Sense", "word", "sentence"), *((s, w, t) for w, t, s in EXAMPLES)))
    write(
        "queries.csv",
        "My queries\n\nword;sentence\n" + tsv(*QUERIES, ("Maus", "Die Maus.")).replace("\t", ";"),
    )
    command("senses", "learn", "examples.tsv", "--lang", "de", "--out", "memory")
    rows = [
        line.split("\t")
        for line in command("senses", "tag", "memory", "queries.csv").stdout.splitlines()
    ]
    assert [sense for sense, _ in rows] == ["money", "seat", ""]
    assert [float(confidence) > 0.5 for _, confidence in rows] == [True, True, False]
    shown = command("senses", "show", "memory", "Bank", "--svg", "map.svg").stdout
    assert all(part in shown for part in ("money, 3 examples", "zwei Bänke", "U-matrix"))
    assert "seat" in "".join(ElementTree.parse(tmp_path / "map.svg").getroot().itertext())
    assert "senses only" in command("align", "-", "--model", "memory", input="", status=1).stderr
    assert "Did you mean 'bank'" in command("senses", "show", "memory", "Banke", status=1).stderr


def test_an_encoders_vectors_join_the_context():
    tagger = somagent.learn_senses(EXAMPLES, "de", society="contextual")
    assert [tag.sense for tag in tagger.tag(QUERIES)] == ["money", "seat"]
    assert "MiniLM" in tagger.look_up("bank")[0].origins[-1]


def test_the_prediction_comes_from_the_units_labels():
    tagger = somagent.learn_senses(EXAMPLES, "de")
    memory, _ = tagger.look_up("bank")
    object.__setattr__(memory, "labels", memory.labels[::-1])
    assert [tag.sense for tag in tagger.tag(QUERIES)] == ["seat", "money"]


def test_a_users_examples_and_inventory_join_a_society(pairs, write, tmp_path):
    somagent.learn_senses(EXAMPLES, "de", out=tmp_path / "memory")
    inventory = write(
        "i.tsv",
        tsv(
            ("word", "sense", "translation"),
            ("spielen", "MUSIC", "tocar"),
            ("spielen", "GAME", "jugar"),
        ),
    )
    settings = {"agents": {"semantic": {"memory": tmp_path / "memory", "inventory": inventory}}}
    run = somagent.align(pairs, src_lang="de", tgt_lang="es", settings=settings)
    assert senses_of_spielen(run)["Schach"] == {"GAME"}
    assert {t.sense for pair in run for t in pair.source.tokens if t.text == "Bank"} - {""} == {
        "money"
    }
    with pytest.raises(ConfigError, match="learned from trees \\+ de_core_news_md"):
        somagent.align_files(*SAMPLE, settings=settings)


def test_lopez_is_asked_only_about_disputes_and_its_subagents_have_names(demo):
    run = somagent.align_files(*SAMPLE, society=LOPEZ, src_lang="de")
    members = {"tagger", "chunker", "role_finder", "compound_splitter"}
    assert {f"syntactic.{name}" for name in members} < {envelope.sender for envelope in run.trace}
    tagged = [
        sum(bool(t.sense) for pair in result for t in pair.source.tokens) for result in (run, demo)
    ]
    assert 0 < tagged[0] < tagged[1]
    tagger = somagent.SenseTagger(run)
    assert len(tagger.look_up("spielen")[0].units) == 1  # one map for all words
    for sense, words in OBJECTS.items():
        assert {
            tag.sense for tag in tagger.tag(("spielen", f"Peter spielt {w}.") for w in words)
        } == {sense}
    quiet = somagent.align_files(
        *SAMPLE, society=LOPEZ, settings={"agents": {"syntactic": {"chunker": False}}}
    )
    assert quiet[0].source.tokens[0].chunk is None
    assert quiet[0].source.tokens[0].role == "subject"


def test_a_run_without_senses_says_so(fast_folder):
    with pytest.raises(InputError, match="'fast' learned no senses"):
        somagent.SenseTagger(fast_folder)
