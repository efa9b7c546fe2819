"""Every option of every command, each call in a process that has imported nothing before.

Tests that share a process also share its imports, which hides a command that forgets one.
"""

import shlex
import shutil

import openpyxl
import pytest
import typer.main
from builders import bars
from conftest import HAS_SPADE, ROOT, SAMPLE

import somagent
from somagent.cli.main import app

LATIN = "--encoding cp1252"  # The files that the fixture writes are no valid UTF-8.
ALIGNING = f"--src-lang de --tgt-lang es --tokenized --force {LATIN}"
TABLE = "table.xlsx --sheet Memory --columns de es --skip-bad"
MODEL = "--model fast-run --trust-code"

# Each call, with a piece of what it must print. Where that is empty, it only has to succeed.
CALLS = {
    "--version": "somagent 0",
    f"align {TABLE} {ALIGNING} --society fast --out new --seed 3 --set lessons=1 --workers 1 --runtime mesa": "seed:3",
    f"align text.de text.es {MODEL} {LATIN} --text one-based.tsv": "0-0 1-1",
    f"align one-based.tsv {MODEL} --learn --corrections one-based.tsv --one-based --terms table.xlsx --terms-sheet Memory --terms-columns de es --skip-bad {LATIN}": "0-0",
    "catenae de.conllu --max-size 2 --limit 3 --encoding utf-8": "cut at 3",
    "catenae de.conllu --count": "\n",
    "catenae parsed-run --non-literal": "separable verb",
    "catenae parsed-run --shifts": "one to many",
    "catenae parsed-run --export catenae --force": "phrase-table rows",
    f"check {TABLE} {ALIGNING} --society fast --terms table.xlsx --terms-sheet Memory --terms-columns de es --ignore omitted --ignore added --ignore inconsistent --out findings.html": "Findings: none",
    f"check text.de text.es {MODEL} {LATIN} --text one-based.tsv --ignore omitted --ignore added --ignore inconsistent": "expected\tfound",
    f"cognates text.de text.es --seed-pairs seeds.tsv --top 2 --least-score 0.1 --measure L-C --prefix 1 --bins 2 --window 1 --model full --ranker svm --vectors de.vec es.vec --test-text text.de --known known.de {LATIN}": "Unknown in text.de",
    "cognates fast-run --correspondences": "^st\t^est",
    "cognates fast-run --false-friends": "",
    "demo --out demo --force": "What the map makes",
    "diff fast-run fast-run --json": "0 links added",
    f"evaluate one-based.tsv gold.links --one-based --json {LATIN}": '"aer":{"value":0.0',
    "experiment plan.yaml --data . --out experiment --force": "| de-es",
    "explain parsed-run 1 --link 0-0": "is linked",
    f"export fast-run --out tables --force --longest 2 --order 2 --monolingual text.es {LATIN}": "phrase pairs",
    f"filter {TABLE} {ALIGNING} --society fast --threshold 0.1 --most-asked 0 --ignore duplicate --rejects rejects.tsv --scores --out kept.tmx": "\tkept",
    f"filter text.de text.es {MODEL} {LATIN} --most-asked 0 --text one-based.tsv": " ||| ",
    f"glossary {TABLE} {ALIGNING} --society fast --top 3 --least-count 1 --longest 2 --out terms.tbx": "Found 3 terms",
    f"glossary text.de text.es {MODEL} {LATIN} --text one-based.tsv": "source\ttarget",
    "links parsed-run --threshold 0.5 --format conllu --side target --encoding utf-8": "Align=",
    f"project entities.de.conll entities.es.txt {ALIGNING} --society fast --out es.conll": "spans over",
    f"project untagged.xlf {MODEL} --replace-tags --text corpus.txt": "Placed",
    "rules learn parsed-run --out rules.tdl --partial --dictionary terms.tsv --least-count 2 --force": "rules from",
    "rules apply stored.tdl parsed-run --top 1": "Covered",
    f"senses learn examples.tsv --lang xx --out memory --society default --force {LATIN}": "senses of 1 words",
    f"senses tag stored-memory examples.tsv --lang xx --trust-code {LATIN}": "tocar\t",
    "senses show parsed-run spielen --svg map.svg --force": "jugar",
    "senses export parsed-run --inventory": "spielen\ttocar\ttocar",
    "senses export parsed-run --inventory --target": "word\tsense\ttranslation",
    f"senses export stored-memory text.de --separator @ --lang xx --trust-code {LATIN}": "Peter",
    f"sentences text.de text.es --out pairs.tmx --force --presplit --omissions --indices --society fast --model fast-run --src-lang de --tgt-lang es {LATIN}": "1\t1\t",
    "simulate sweep.yaml --out sweep": "1/1 fast",
    "society list": "contextual",
    "society show fast --set seed=5": "seed: 5",
    "society check fast --src-lang de --tgt-lang es --set seed=5": "is sound",
    "society new mine.yaml --extends fast": "Wrote mine.yaml",
    "society schema": "SOMAgent society",
    "trace parsed-run --pair 1 --agent arbiter --topic links --performative accept --json": '"topic":"links"',
    "trace fast-run --word Hund --round 1 --conversation 1 --limit 1": "",
    "trace fast-run --thread 1": "#1",
    f"train-arbiter one-based.tsv --one-based --out weights.npz --text text.de --text text.es --src-lang de --tgt-lang es --society fast --fresh --force {LATIN}": "held-out pairs",
    f"translate train fast-run --tune text.de text.es --out system --force --trust-code --links fine.links --system phrase --monolingual text.es --ngram-text text.es --seed 0 --set seed=4 --set rounds=1 --workers 1 {LATIN}": "tuning seed:0",
    f"translate run stored-system text.de --n-best 2 --xml inclusive --workers 1 --trust-code {LATIN}": "0 ||| ",
    f"translate score text.es text.es --tgt-lang es {LATIN}": "100.00",
    "translate noun-phrases parsed-run": "somagent:",
    "view fast-run --gold small-gold.tsv --one-based --port 0 --export page.html --pairs 1-2 --force": "Wrote 2 pairs",
}
# These would need a server, a download or a parser, which other tests provide. Here they must get as far as their refusal.
REFUSED_CALLS = {
    f"train-adapter one-based.tsv --one-based --out adapter.npz --src-lang de --tgt-lang es --society fast --epochs 1 --fresh --force {LATIN}": "has no encoder",
    "view fast-run --corrections small-gold.tsv": "does not begin with the header",
    "senses show stored-memory --target": "no senses of target words",
    "align text.de text.es --runtime spade --cluster 127.0.0.1:1": "Choose one",
    "agent serve lexical --society fast": "xmpp.domain" if HAS_SPADE else "SPADE installs on",
    "pipelines xx --size sm": "no pipeline for 'xx'",
    f"translate train fast-run --tune text.de text.es --out none --noun-phrases --lm stored-tables/lm.arpa {LATIN}": "`noun_phrases` needs",
    f"translate grammar stored-system text.de --trust-code {LATIN}": "phrase-based",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory, pairs, fast_folder, demo_folder):
    from somagent.corpus.formats import pharaoh

    folder = tmp_path_factory.mktemp("options")
    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    shutil.copy(SAMPLE[0], folder)
    (folder / "fast-run").symlink_to(fast_folder)
    (folder / "parsed-run").symlink_to(demo_folder)
    few, run = pairs[:40], somagent.load(fast_folder)
    gold = [line.split("\t") for line in (folder / "gold.de-es.tsv").read_text().splitlines()]
    sure = [sorted(pharaoh.parse(links)[0]) for _, _, links in gold]
    from_one = [" ".join(f"{i + 1}-{j + 1}" for i, j in links) for links in sure]
    senses = [
        ("spielt", source, "tocar" if " toca" in target else "jugar")
        for source, target in pairs
        if " spielt " in source
    ]
    seeds = {(s, t) for pair in run for s, t in pair.words if s.isalpha() and t.isalpha()}
    latin = {
        "text.de": "".join(f"{source}\n" for source, _ in few),
        "text.es": "".join(f"{target}\n" for _, target in few),
        "known.de": "Fußball schläft\n",
        "seeds.tsv": "".join(f"{source}\t{target}\n" for source, target in sorted(seeds)),
        "de.vec": "2 2\nfußball 1 0\nklavier 0 1\n",
        "es.vec": "2 2\nfútbol 1 0\npiano 0 1\n",
        "examples.tsv": "word\tsentence\tsense\n" + "".join("\t".join(r) + "\n" for r in senses),
        "one-based.tsv": "".join(
            f"{s}\t{t}\t{k}\n" for (s, t, _), k in zip(gold, from_one, strict=True)
        ),
    }
    for name, text in latin.items():
        (folder / name).write_text(text, "cp1252")
    fine = run.corpus().links
    plain = {
        "gold.links": "".join(" ".join(f"{i}-{j}" for i, j in links) + "\n" for links in sure),
        "fine.links": pharaoh.write(fine).decode(),
        "small-gold.tsv": "\t".join((*pairs[0], "1-1\n")),
        "corpus.txt": bars(pairs),
        "sweep.yaml": "gold: gold.de-es.tsv\n",
        "plan.yaml": "society: fast\nsettings: {rounds: 1}\nvariants: {baseline: }\npairs:\n  de-es:\n"
        "    train: corpus.txt\n    tune: {file: corpus.txt, take: 5}\n    test: {file: corpus.txt, skip: 5, take: 5}\n",
    }
    for name, text in plain.items():
        (folder / name).write_text(text, "utf-8")
    book = openpyxl.Workbook()
    book.active.title = "Memory"
    for row in (("de", "es"), *few):
        book.active.append(row)
    book.save(folder / "table.xlsx")
    somagent.learn_rules_from_run(demo_folder).save(folder / "stored.tdl")
    somagent.learn_senses(senses, "xx", out=folder / "stored-memory", notify=print)
    somagent.export_tables(run, folder / "stored-tables", order=2)
    somagent.train_system(run, few[:5], settings={"rounds": 1}, out=folder / "stored-system")
    return folder


@pytest.mark.parametrize("call", CALLS | REFUSED_CALLS, ids=lambda call: " ".join(call.split()[:3]))
def test_a_call_works_in_a_fresh_process(call, files, command):
    with_torch = {"PYTHONPATH": ""} if call.startswith("train-adapter") else None
    done = command(*shlex.split(call), cwd=files, status=int(call in REFUSED_CALLS), env=with_torch)
    assert (CALLS | REFUSED_CALLS)[call] in done.stdout + done.stderr


def commands(group, names=()):
    yield names, group
    for name, inner in getattr(group, "commands", {}).items():
        yield from commands(inner, (*names, name))


def test_the_calls_cover_every_command_and_option():
    calls = [shlex.split(call) for call in CALLS | REFUSED_CALLS]
    uncovered = []
    for names, found in commands(typer.main.get_command(app)):
        words = {word for call in calls if tuple(call[: len(names)]) == names for word in call}
        options = [name for param in found.params for name in param.opts if name.startswith("--")]
        uncovered += [" ".join((*names, w)) for w in (*names[-1:], *options) if w not in words]
    assert not uncovered, "Add these to a call above."
