"""Inputs that users of other aligners report trouble with."""

import json
import resource
import signal

import pytest
from builders import bars

import somagent
from somagent.errors import InputError


def test_an_empty_line_or_side_gets_an_empty_line_and_is_counted(command, pairs):
    done = command("align", "-", input=bars(pairs) + "\nHund |||\n||| perro\nHund ||| perro\n")
    assert done.stdout.split("\n")[len(pairs) :] == ["", "", "", "0-0", ""]
    assert "3 pairs without any" in done.stderr
    assert "society 'fast'" in done.stderr


@pytest.mark.parametrize(
    "line", ["der Hund||| el perro", "der\tHund ||| el\tperro", "der Hund|||el perro"]
)
def test_a_separator_without_spaces_and_a_tab_inside_a_line(write, fast_folder, line):
    assert somagent.align_files(write("c", line), model=fast_folder).links() == [[(0, 0), (1, 1)]]


@pytest.mark.parametrize("bad", ["a ||| b ||| c", "a b c", "a\tb"])
@pytest.mark.parametrize("place", [0, 2])
def test_two_separators_or_none_among_good_lines(write, fast_folder, bad, place):
    lines = ["Hund ||| perro"] * 3
    lines.insert(place, bad)
    path = write("corpus.txt", "\n".join(lines))
    with pytest.raises(InputError, match=f"corpus.txt, line {place + 1}: .*--skip-bad"):
        somagent.align_files(path)
    run = somagent.align_files(path, skip_bad=True, model=fast_folder)
    assert [bool(links) for links in run.links()] == [line != bad for line in lines]
    assert run.summary.skipped == (place + 1,)


@pytest.mark.parametrize("word", ["NULL", "<eps>", "nan"])
def test_special_looking_words_are_words(pairs, word):
    run = somagent.align([*pairs, (f"der Hund {word}", f"el perro {word}")], tokenized=True)
    assert (word, word) in run[-1].words


@pytest.mark.parametrize("tokens", [600, 1500])
@pytest.mark.parametrize("society", ["fast", "default"])
def test_a_very_long_pair_is_aligned_whole(pairs, tokens, society):
    long = [" ".join(side[: tokens // 6]) for side in zip(*pairs, strict=True)]
    pair = somagent.align([*pairs, long], society=society, src_lang="de", tgt_lang="es")[-1]
    assert len(pair.source.tokens) >= tokens
    last = [link for link in pair.links if link.source >= len(pair.source.tokens) - 50]
    assert len(last) > 30
    assert all(link.target > len(pair.target.tokens) - 100 for link in last)


def test_odd_spaces_leave_links_in_range(fast_folder):
    source, target = " der  Hund\u00a0und \u200b die\u2028Katze ", "el\u3000perro  y el gato"
    [links] = somagent.align([(source, target)], model=fast_folder).links()
    words = {(source.split()[i], target.split()[j]) for i, j in links}
    assert {("Hund", "perro"), ("Katze", "gato")} <= words


def test_the_c_locale_changes_nothing(command, write, pairs, fast_folder, tmp_path):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = command("align", write("c", bars(pairs)), "--out", "run", env=plain)
    assert done.stdout == (fast_folder / "links.txt").read_text()
    for name in ("tokens.src", "alignments.jsonl"):
        assert (tmp_path / "run" / name).read_bytes() == (fast_folder / name).read_bytes()
    assert "Fußball" in command("explain", "run", 2, env=plain).stdout


def test_chinese_is_segmented_with_a_notice(command, tmp_path):
    animals = {"猫": "cat", "狗": "dog", "马": "horse", "鸟": "bird"}
    pairs = [
        (f"我今天看见{a}和{b}", f"today I saw {animals[a]} and {animals[b]}")
        for a in animals
        for b in animals
        if a != b
    ]
    done = command("align", "-", "--out", "run", input=bars(pairs))
    assert "enriched output" in done.stderr
    record = json.loads((tmp_path / "run" / "alignments.jsonl").read_text().splitlines()[0])
    source, target = record["source"]["tokens"], record["target"]["tokens"]
    assert ("狗", "dog") in {
        (source[link["source"]], target[link["target"]]) for link in record["links"]
    }
    assert {link.partition("-")[0] for link in done.stdout.split()} == {"0"}


def test_lopsided_and_untranslated_pairs_get_true_links_and_a_low_score(pairs):
    lopsided = ("Hund", "mi abuela compra hoy un perro negro en el mercado")
    run = somagent.align([*pairs, lopsided, (pairs[0][0], pairs[0][0])])
    assert ("Hund", "perro") in run[-2].words
    assert len(run[-2].links) <= 2
    assert all(source == target for source, target in run[-1].words)
    assert max(run[-2].score, run[-1].score) < 0.25 < 0.6 < run[1].score


def test_a_wrong_path(command, tmp_path):
    done = command("align", "missing.txt", "--out", "run", status=1)
    assert "missing.txt: No such file" in done.stderr
    assert not any(tmp_path.iterdir())


def test_a_full_disk_leaves_no_run_and_keeps_the_old_one(command, pairs, tmp_path):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    somagent.align(pairs[:2], out=tmp_path / "run")
    done = command(
        "align", "-", "--out", "run", "--force", input=bars(pairs), preexec_fn=small_disk, status=1
    )
    assert "Cannot write run: File too large" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert len(somagent.load(tmp_path / "run")) == 2


def test_a_full_disk_under_standard_output(command, pairs):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = command("align", "-", input=bars(pairs), stdout=full, status=1)
    assert "No space left on device" in done.stderr
