"""A run as the corpus: the result is that of the text itself, with less work."""

import pytest
from conftest import SAMPLE

import somagent
from somagent.errors import ConfigError, SomagentError
from somagent.methods.syntax import parsing, pipelines

LANGUAGES = {"src_lang": "de", "tgt_lang": "es"}
SHARDS = {"shard_size": 20}


@pytest.fixture(scope="module")
def text(pairs):
    return [*pairs[:39], ("", "Nada.")]


@pytest.fixture(scope="module")
def parsed(text, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsed") / "run"
    somagent.align(text, society="default", settings=SHARDS, out=folder, **LANGUAGES)
    return folder


@pytest.fixture
def parser_calls(monkeypatch):
    calls, parse = [], parsing.parse
    monkeypatch.setattr(parsing, "parse", lambda *given: calls.append(given[1]) or parse(*given))
    return calls


def aligned_with_steps(run, **options):
    steps = set()
    return somagent.align(run, progress=lambda step, *_: steps.add(step), **options), steps


def lines_of(folder):
    return (folder / "alignments.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("agents", "studies"),
    [
        ({"arbiter": {"method": "vote"}, "catena": False}, False),
        ({"cognate": {"least_similarity": 0.8}}, True),
        ({"syntactic": {"compound_splitter": False}}, True),
    ],
)
def test_another_society_gets_its_own_result_without_parsing(
    parsed, text, parser_calls, tmp_path, agents, studies
):
    options = {"society": "default", "settings": SHARDS | {"agents": agents}}
    again, steps = aligned_with_steps(somagent.load(parsed), out=tmp_path / "again", **options)
    assert not parser_calls
    assert ("lexical: study" in steps) == studies
    afresh = somagent.align(text, out=tmp_path / "afresh", **options, **LANGUAGES)
    assert again.summary == afresh.summary
    assert lines_of(tmp_path / "again") == lines_of(tmp_path / "afresh")
    assert somagent.load(tmp_path / "again").explain(1) == somagent.load(afresh.folder).explain(1)


def test_a_model_takes_the_parses_and_its_run_passes_on_no_study(parsed, text, parser_calls):
    model = somagent.align(text[:20], society="default", settings=SHARDS, **LANGUAGES)
    parser_calls.clear()
    applied = somagent.align_files(parsed, model=model)
    trained = somagent.align(applied, society="default", settings=SHARDS)
    assert not parser_calls
    assert list(trained) == list(somagent.load(parsed))
    assert list(applied) == list(somagent.align(text, model=model))


def test_parses_that_may_differ_are_made_anew(parsed, parser_calls, monkeypatch):
    with pytest.warns(UserWarning, match="not reused, since its `shard_size` was another"):
        assert somagent.align_files(parsed).links() == somagent.load(parsed).links()
    with pytest.warns(UserWarning, match="tokenised differently"):
        run = somagent.align_files(parsed, tokenized=True, settings=SHARDS)
    assert [token.text for token in run[-1].target.tokens] == ["Nada."]
    monkeypatch.setattr(pipelines, "version", lambda _: "9.9")
    with pytest.warns(UserWarning, match="is de_core_news_md==9.9 now"):
        somagent.align_files(parsed, settings=SHARDS)
    assert len(parser_calls) == 2 + 4 + 4


def test_a_term_list_makes_lexical_study_again(fast_folder, pairs, write):
    terms = write("terms.tsv", "de\tes\nBuch\tlee\n")
    again, steps = aligned_with_steps(somagent.load(fast_folder), terms=terms)
    assert "lexical: study" in steps
    assert list(again) == list(somagent.align(pairs, terms=terms))
    assert somagent.align(again).links() == somagent.load(fast_folder).links()


def xliff(source, target):
    units = "".join(
        f'<trans-unit id="u{n}"><source>{source}</source><target>{target}</target></trans-unit>'
        for n in range(2)
    )
    return (
        '<xliff version="1.2"><file source-language="en" target-language="pt-BR">'
        f"<body>{units}</body></file></xliff>"
    )


@pytest.mark.parametrize("kind", ["files with tags", "trees", "words without trees"])
def test_other_shards_are_made_of_all_that_the_files_held(kind, write, tmp_path):
    words = "".join(f"{n}\t{w}" + "\t_" * 8 + "\n" for n, w in enumerate(["a/b", "c!"], 1))
    files = {
        "files with tags": [
            write("a.xlf", xliff('Press <g id="1">Save</g>.', 'Clique <g id="1">Salvar</g>.')),
            write("b.xlf", xliff('One<x id="2"/>line', 'Uma<x id="2"/>linha')),
        ],
        "trees": SAMPLE,
        "words without trees": [write("a.conllu", f"{words}\n"), write("a.txt", "a/b c!\n")],
    }[kind]
    first = somagent.align_files(files, society="fast", notify=print)
    options = {"settings": {"shard_size": 150}, "notify": print}
    if kind == "files with tags":
        options["society"] = "fast"
    again, afresh = somagent.align(first, **options), somagent.align_files(files, **options)
    assert again.summary == afresh.summary
    assert list(again) == list(afresh)
    assert all(a.text.same_as(b.text) for a, b in zip(again.views(), afresh.views(), strict=True))


def test_the_run_is_an_input_and_keeps_its_languages(parsed):
    with pytest.raises(SomagentError, match="input"):
        somagent.align_files(parsed, out=parsed, force=True)
    with pytest.raises(ConfigError, match="aligns de-es"):
        somagent.align_files(parsed, src_lang="fr")


def test_the_command_takes_a_run(command, parsed, text):
    expected = somagent.align(text, society="fast", **LANGUAGES)
    printed = command("align", parsed, "--society", "fast")
    assert printed.stdout.encode() == b"".join(expected.pharaoh())
    assert "de-es pairs with the society 'fast'" in printed.stderr
