import gzip

import pytest

from somagent.corpus.lines import MAX_LINE
from somagent.corpus.reading import Reader
from somagent.corpus.text import MAX_TOKENS
from somagent.errors import InputError

CLEAN = [("Größe eins", "tamaño uno"), ("", ""), ("zwei", "dos")]
BARS = "Größe eins ||| tamaño uno\n\nzwei ||| dos\n"
CONLLU = """# sent_id = a1
# text = Voy al mar.
1\tVoy\tir\tVERB\t_\tMood=Ind\t0\troot\t_\t_
2-3\tal\t_\t_\t_\t_\t_\t_\t_\t_
2\ta\ta\tADP\t_\t_\t4\tcase\t_\t_
3\tel\tel\tDET\t_\t_\t4\tdet\t_\t_
3.1\tgo\t_\t_\t_\t_\t_\t_\t_\t_
4\tmar\tmar\tNOUN\t_\t_\t1\tobl\t_\tSpaceAfter=No
5\t.\t.\tPUNCT\t_\t_\t1\tpunct\t_\t_
"""


def read(*paths, **options):
    reader = Reader(**options)
    return list(reader.shards(reader.pairs(*paths), 100))


@pytest.mark.parametrize(
    "content",
    [
        BARS,
        BARS.replace("\n", "\r\n"),
        "\ufeff" + BARS.rstrip(),
        BARS.replace(" ||| ", "\t"),
        BARS.replace(" ||| ", "\t").replace("uno", "uno\t0-0 1p1").replace("dos", "dos\t\t"),
        gzip.compress(BARS.encode()),
        BARS.replace("\n", "\r"),
        BARS.replace("\n", "\r").rstrip() + "\n",
        BARS.replace(" ||| ", "\t").replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(("\ufeff" + BARS).encode("utf-16-be")),
        BARS.encode("utf-32"),
    ],
)
def test_one_file_as_users_save_it(write, content):
    assert list(Reader().pairs(write("corpus", content))) == CLEAN


@pytest.mark.parametrize("lines", [["a\u2028b\x85c\x0cd\re"], ["a\rb\rc\rd", "e"]])
def test_only_a_line_feed_ends_a_line_in_a_file_of_line_feeds(write, lines):
    paths = write("a", "\n".join(lines) + "\n"), write("b", "x\r\n" * len(lines))
    assert list(Reader().pairs(*paths)) == [(line, "x") for line in lines]


def test_unequal_files_give_both_counts(write):
    with pytest.raises(InputError, match=r"a has 2 lines but .*b has 5 lines"):
        read(write("a", "x\n" * 2), write("b", "y\n" * 5))


def test_another_encoding_is_named_and_never_garbled(write):
    path = write("old.txt", ("a ||| b\n" * 3000 + BARS).encode("cp1252"))
    with pytest.raises(InputError, match=r"old.txt, line 3001: not UTF-8.*--encoding"):
        read(path)
    assert list(Reader(encoding="cp1252").pairs(path))[3000:] == CLEAN
    with pytest.raises(InputError, match="line 1: not UTF-16"):
        read(path, encoding="utf-16")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("nur deutsch\n", "line 1: neither"),
        ("a\tb\tc\n", "line 1: 2 tabs"),
        (gzip.compress(BARS.encode() * 50)[:-12], "broken gzip"),
        ("a ||| b\n" + "x" * (MAX_LINE + 1), "line 2: over 1,000,000 characters"),
        ("a ||| b\na ||| " + "b " * (MAX_TOKENS + 1), "line 2: 4,097 tokens, over the limit"),
    ],
    ids=range(5),
)
def test_refusals_name_the_place_and_cause(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read(write("corpus", content))


def test_an_overlong_pair_can_be_skipped(write):
    [(text, _)] = read(write("c", "a ||| " + "b " * 5000 + "\nc ||| d\n"), skip_bad=True)
    assert text.source.text == ("", "c")


@pytest.mark.parametrize("content", [CONLLU, CONLLU.replace("# text = Voy al mar.\n", "")])
def test_conllu_counts_syntactic_words(write, content):
    [(text, parse)] = read(write("a.conllu", content), write("b.txt", "Ich gehe ans Meer.\n"))
    assert text.ids == ("a1",)
    assert text.source.text == ("Voy al mar.",)
    assert text.source.sentence(0) == ["Voy", "a", "el", "mar", "."]
    assert text.source.user_index.tolist() == [0, 1, 2, 3, 4]
    assert text.source.spans.tolist() == [[0, 3], [4, 6], [4, 6], [7, 10], [10, 11]]
    assert parse.source.head.tolist() == [-1, 3, 3, 0, 0]
    assert parse.target is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0\troot", "4\troot", "line 3: its HEAD is outside the sentence or in a cycle"),
        ("1\tobl", "9\tobl", "line 8: its HEAD"),
        ("1\tobl", "x\tobl", "line 8: HEAD is 'x'"),
        ("4\tmar\t", "4 mar ", "line 8: 8 columns"),
        ("5\t.", "1\t.", "line 9: ID 1 follows 4"),
    ],
)
def test_broken_conllu(write, old, new, cause):
    path = write("a.conllu", CONLLU.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read(path, path)


def test_blank_lines_at_the_end_of_one_file_are_no_pairs(write):
    short, padded = write("a", "eins\n"), write("b", "uno\n\n \n")
    assert list(Reader().pairs(short, padded)) == [("eins", "uno")]
    assert list(Reader().pairs(padded, short)) == [("uno", "eins")]
    with pytest.raises(InputError, match=r"a has 1 lines but .*c has 3 lines"):
        read(short, write("c", "uno\n\ndos\n"))


@pytest.mark.parametrize("bad", [b"gr\xfcn", b"a\0b", b"x" * (2 * MAX_LINE + 5)], ids=range(3))
def test_an_unreadable_line_can_be_skipped(write, bad):
    one_file = [write("both", b"aa ||| b\n" + bad + b" ||| x\nc ||| d\n")]
    two_files = [write("a", b"aa\n" + bad + b"\nc\n"), write("b", "b\nx\nd\n")]
    for paths in (one_file, two_files):
        with pytest.raises(InputError, match="line 2"):
            read(*paths)
        reader = Reader(skip_bad=True)
        assert list(reader.pairs(*paths)) == [("aa", "b"), ("", ""), ("c", "d")]
        assert reader.skipped == [2]


def test_a_file_in_another_encoding_is_not_skipped_away(write):
    with pytest.raises(InputError, match="40 of 120 lines are not UTF-8.*--encoding"):
        read(write("old.txt", (BARS * 40).encode("cp1252")), skip_bad=True)
