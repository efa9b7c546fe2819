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
    ],
)
def test_one_file_as_users_save_it(write, content):
    assert list(Reader().pairs(write("corpus", content))) == CLEAN


def test_only_a_line_feed_ends_a_line(write):
    text = "a\u2028b\x85c\x0cd\re"
    assert list(Reader().pairs(write("a", text + "\n"), write("b", "x\r\n"))) == [(text, "x")]


def test_unequal_files_give_both_counts(write):
    with pytest.raises(InputError, match=r"a has 2 lines but .*b has 5 lines"):
        read(write("a", "x\n" * 2), write("b", "y\n" * 5))


def test_another_encoding_is_named_and_never_garbled(write):
    path = write("old.txt", ("a ||| b\n" * 3000 + BARS).encode("cp1252"))
    with pytest.raises(InputError, match=r"old.txt, line 3001: not UTF-8.*--encoding"):
        read(path)
    assert list(Reader(encoding="cp1252").pairs(path))[3000:] == CLEAN
    with pytest.raises(InputError, match="--encoding"):
        read(write("wide.txt", "a ||| b\n".encode("utf-16-le")))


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


def test_a_file_with_only_carriage_returns_is_not_read_as_one_line(write):
    with pytest.raises(InputError, match="a: its lines end in a lone carriage return"):
        list(Reader().pairs(write("a", "eins\rzwei\r"), write("b", "uno\rdos\r")))
