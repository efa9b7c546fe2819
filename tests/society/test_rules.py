import pytest
from delphin import mrs as delphin_mrs
from delphin import tdl as delphin_tdl
from delphin.codecs import simplemrs

from somagent.corpus.formats import mrs, tdl
from somagent.errors import InputError
from somagent.society import rules

PAPERS_RULE = """dog_rule_0 := monotonic_omtr &
[ INPUT [ RELS < [ PRED "_dog_n_1_rel", LBL #1, ARG0 #2 & [PERS #3, NUM #4] ] > ],
  OUTPUT.RELS < [ PRED "_hund_n_rel", LBL #1, ARG0 #2 & [PERS #3, NUM #4] ] > ].
"""


def clause(quantifier, subject, verb, thing, tense="pres", number="sg", order=1):
    rels = [
        f"[ {quantifier} LBL: h4 ARG0: x3 [ x PERS: 3 NUM: {number} ] RSTR: h5 BODY: h6 ]",
        f"[ {subject} LBL: h7 ARG0: x3 ]",
        f"[ {verb} LBL: h1 ARG0: e2 ARG1: x3 ARG2: x8 ]",
        f"[ {quantifier} LBL: h9 ARG0: x8 [ x PERS: 3 NUM: sg ] RSTR: h10 BODY: h11 ]",
        f"[ {thing} LBL: h12 ARG0: x8 ]",
    ]
    scopes = "h0 qeq h1 h5 qeq h7 h10 qeq h12"
    index = f"e2 [ e MOOD: indicative TENSE: {tense} ]"
    return f"[ TOP: h0 INDEX: {index} RELS: < {' '.join(rels[::order])} > HCONS: < {scopes} > ]"


def english(subject="dog", verb="chase", thing="cat", **more):
    return clause("_the_q", f"_{subject}_n_1", f"_{verb}_v_1", f"_{thing}_n_1", **more)


def german(subject="hund", verb="jagen", thing="katze", **more):
    return clause("_def_q", f"_{subject}_n", f"_{verb}_v", f"_{thing}_n", order=-1, **more)


def graphs(*texts):
    return {str(number): mrs.decode(text) for number, text in enumerate(texts)}


def predicates(learned):
    return [
        tuple(" ".join(sorted(n.predicate for n in side.nodes)) for side in rule[:2])
        for rule in learned.rules.counts
    ]


def translates(learned, source, target):
    [item] = rules.apply_rules(learned.rules, graphs(source))
    return bool(item.results) and mrs.isomorphic(item.results[0], mrs.decode(target))


def test_the_papers_rules_come_from_its_one_example():
    found = predicates(rules.learn_rules(graphs(english()), graphs(german())))
    assert found[:2] == [
        ("_chase_v_1 _dog_n_1 _the_q", "_def_q _hund_n _jagen_v"),
        ("_cat_n_1 _chase_v_1 _the_q", "_def_q _jagen_v _katze_n"),
    ]
    assert set(found[2:4]) == {
        ("_dog_n_1 _the_q", "_def_q _hund_n"),
        ("_cat_n_1 _the_q", "_def_q _katze_n"),
    }
    assert found[4] == ("_the_q", "_def_q")  # seen twice, so first of the lexical rules
    assert set(found[5:]) == {
        ("_dog_n_1", "_hund_n"),
        ("_chase_v_1", "_jagen_v"),
        ("_cat_n_1", "_katze_n"),
    }


def test_the_commands_translate_a_new_graph_and_report_what_they_cannot(command, write, tmp_path):
    write("en.tsv", f"id\tsentence\tmrs\n7\tThe dog chases the cat.\t{english()}\n")
    write("de.tsv", f"7\tDer Hund jagt die Katze.\t{german()}\r\n\r\n8\t\t{german()}\r\n")
    assert (
        "In one file only (1): 8"
        in command("rules", "learn", "en.tsv", "de.tsv", "--out", "r.tdl").stderr
    )
    definitions = [
        item
        for event, item, _ in delphin_tdl.iterparse(tmp_path / "r.tdl")
        if event == "TypeDefinition"
    ]
    assert {str(item.supertypes[0]) for item in definitions} == {"monotonic_omtr"}
    new = {"thing": "dog", "subject": "cat", "tense": "past", "number": "pl"}
    done = command(
        "rules", "apply", "r.tdl", write("new", f"a\t\t{english(**new)}\nb\t\t{english('fox')}\n")
    )
    [(key, result)] = [line.split("\t") for line in done.stdout.splitlines()]
    expected = german(**new | {"thing": "hund", "subject": "katze"})
    assert key == "a"
    assert delphin_mrs.is_isomorphic(simplemrs.decode(result), simplemrs.decode(expected))
    assert "b: no rule for _fox_n_1" in done.stderr


def test_an_argument_chooses_the_translation():
    eaters = [("cat", "katze", "fressen"), *[(n, n, "essen") for n in ("kim", "sam", "lee")]]
    source = graphs(
        *(english(eater, "eat", "fish") for eater, _, _ in eaters), english("dog", "see", "egg")
    )
    target = graphs(
        *(german(other, verb, "fisch") for _, other, verb in eaters), german("hund", "sehen", "ei")
    )
    learned = rules.learn_rules(source, target)
    assert translates(learned, english("cat", "eat", "egg"), german("katze", "fressen", "ei"))
    assert translates(learned, english("dog", "eat", "egg"), german("hund", "essen", "ei"))


def test_a_tense_that_does_not_carry_over_is_learned():
    source = graphs(english(), english(tense="fut"))
    learned = rules.learn_rules(source, graphs(german(), german(tense="pres")))
    assert translates(
        learned, english("cat", thing="dog", tense="fut"), german("katze", thing="hund")
    )
    assert translates(learned, english(tense="past"), german(tense="past"))


def test_an_incomplete_alignment_is_rejected_unless_partial_rules_are_wanted():
    stray = german().replace("RELS: <", "RELS: < [ _regnen_v LBL: h20 ARG0: e21 ]")
    learned = rules.learn_rules(graphs(english()), graphs(stray))
    assert (len(learned.rules), learned.rejected) == (0, ["0"])
    assert ("_dog_n_1", "_hund_n") in predicates(
        rules.learn_rules(graphs(english()), graphs(stray), partial=True)
    )


def test_a_dictionary_covers_new_words():
    learned = rules.learn_rules(
        graphs(english()), graphs(german()), dictionary=[("fox", "fuchs"), ("see", "sehen")]
    )
    assert translates(learned, english("fox", "see"), german("fuchs", "sehen"))


def test_rules_from_a_run_survive_tdl_and_have_semantic_classes(demo, tmp_path):
    learned = rules.learn_rules_from_run(demo)
    assert {("_hund_n", "_perro_n"), ("_lehnen_v_ab", "_rechazar_v")} < set(predicates(learned))
    classes = {
        r.output.nodes[0].predicate: r.context[0].predicate
        for r in learned.rules.counts
        if r.context
        and r.input.nodes[0].predicate == "_spielen_v"
        and r.context[0].arguments[0][1] == r.input.nodes[0].get("ARG2")
    }
    assert {"_gitarre_n", "_klavier_n"} < set(classes["_tocar_v"].split("|"))
    learned.save(tmp_path / "rules.tdl")
    assert tdl.read(tmp_path / "rules.tdl") == learned.rules
    item = next(rules.apply_rules(tmp_path / "rules.tdl", {"3": rules.source_graphs(demo)["3"]}))
    assert {node.predicate for node in item.results[0].nodes} == {
        "_hermana_n",
        "_tocar_v",
        "_piano_n",
    }


def test_learning_from_a_run_lists_its_contrastive_rules(command, demo_folder):
    done = command("rules", "learn", demo_folder)
    rows = {tuple(line.split("\t")[:5]): line for line in done.stdout.splitlines()}
    row = rows["argument", "spielen Gitarre", "tocar guitarra", "5", "5"]
    assert "\t1: spielt Gitarre → toca … guitarra; " in row
    assert f"Contrastive rules: {len(rows)} " in done.stderr
    written = command("rules", "learn", demo_folder, "--out", "rules.tdl")
    assert "from 265 of 265 pairs" in written.stderr
    assert written.stdout == done.stdout


def test_a_rule_written_by_hand(write):
    dog = "[ TOP: h0 RELS: < [ _dog_n_1 LBL: h1 ARG0: x2 [ x NUM: pl ] ] > HCONS: < h0 qeq h1 > ]"
    [item] = rules.apply_rules(write("r.tdl", PAPERS_RULE), graphs(dog))
    assert mrs.isomorphic(item.results[0], mrs.decode(dog.replace("dog_n_1", "hund_n")))


def test_broken_files_name_the_line(write):
    with pytest.raises(InputError, match="line 2: not valid SimpleMRS"):
        mrs.read(write("m", f"1\t\t{english()}\n2\t\t{english()[:90]}\n"))
    with pytest.raises(InputError, match="line 2: the id 1 is there twice"):
        mrs.read(write("m", f"1\t\t{english()}\n" * 2))
    with pytest.raises(InputError, match=r"r.tdl, line \d.*: not valid TDL"):
        tdl.read(write("r.tdl", PAPERS_RULE + "x := [ INPUT ."))


def test_the_test_suite_is_reproduced(data):
    source, target = (mrs.read(data / "mrs" / f"{language}.mrs.tsv") for language in ("en", "ja"))
    learned = rules.learn_rules(source, target)
    assert len(learned.contributed) > 85
    assert all(len(rule.input.nodes) <= 8 for rule in learned.rules.counts)
    loose = {"201", "221", "531", "551", "621", "631", "641", "791", "971"}  # not translations
    for item in rules.apply_rules(
        learned.rules, {key: source[key] for key in learned.contributed if key not in loose}, 5
    ):
        assert any(mrs.isomorphic(result, target[item.id]) for result in item.results), item.id
