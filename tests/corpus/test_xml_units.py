import pytest

import somagent
from somagent.corpus.reading import Reader
from somagent.errors import InputError


def xliff(source, target, attributes=""):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff">'
        '<file source-language="en" target-language="it"><body><trans-unit id="1">'
        f"<source>{source}</source><target {attributes}>{target}</target>"
        "</trans-unit></body></file></xliff>"
    )


def tmx(source_language, *units):
    return (
        f'<tmx><header srclang="{source_language}"/><body>\n' + "\n".join(units) + "</body></tmx>"
    )


def unit(attributes="", **texts):
    variants = (f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in texts.items())
    return f"<tu {attributes}>{''.join(variants)}</tu>"


@pytest.mark.parametrize(
    ("deleted", "added"),
    [
        ('mtype="x-sdl-deleted"', 'mtype="x-sdl-added"'),
        ('mtype="x-mq-tc" mq:tctype="del"', 'mtype="x-mq-tc" mq:tctype="ins"'),
    ],
)
def test_tracked_changes_count_as_accepted_and_survive_projection(write, deleted, added):
    changes = f"<mrk {deleted}>o</mrk><mrk {added}>i</mrk>"
    path = write("a.xlf", xliff('Two <g id="1">cats</g> 7', f"Due gatt{changes} 7"))
    [(_, target)] = Reader().pairs(path)
    assert (target, target.tags) == ("Due gatti 7", ())
    projected = somagent.project_tags(path, society="fast").content
    assert f"<mrk {deleted}>o</mrk>".encode() in projected
    [(_, target)] = Reader().pairs(write("b.xlf", projected))
    assert (target, [tag.name for tag in target.tags]) == ("Due gatti 7", ["g 1"])


@pytest.mark.parametrize(
    ("state", "expected"), [("new", ""), ("needs-translation", ""), ("needs-review-l10n", "Sì")]
)
def test_the_state_tells_whether_a_target_is_a_translation(write, state, expected):
    path = write("a.xlf", xliff("Yes", "Sì", f'state="{state}"'))
    assert list(Reader().pairs(path)) == [("Yes", expected)]


def test_an_initial_segment_of_xliff_2_is_untranslated(write):
    segment = '<segment state="{}"><source>Yes</source><target>Sì</target></segment>'
    units = f'<unit id="1">{segment.format("initial")}{segment.format("final")}</unit>'
    path = write("a.xlf", f'<xliff srcLang="en" trgLang="it"><file>{units}</file></xliff>')
    assert list(Reader().pairs(path)) == [("Yes", ""), ("Yes", "Sì")]


def test_the_tags_of_phrase_are_read_and_written_as_text(write):
    content = xliff("In {1&gt;Roma&lt;1} 1960{2}", "A Roma 1960")
    [(source, _)] = Reader().pairs(path := write("a.mxliff", content))
    assert (source, [tag[:2] for tag in source.tags]) == ("In Roma 1960", [(3, 7), (12, 12)])
    projected = somagent.project_tags(path, society="fast").content.decode()
    assert "<source>In {1&gt;Roma&lt;1} 1960{2}</source>" in projected
    assert ">A {1&gt;Roma&lt;1} 1960{2}</target>" in projected
    assert next(Reader().pairs(write("a.xlf", content)))[0] == "In {1>Roma<1} 1960{2}"


@pytest.mark.parametrize(
    ("content", "languages"),
    [
        (tmx("*all*", unit('srclang="en"', it="B", en="A")), ("en", "it")),
        (tmx("fil", unit(fi="B", fil_PH="A")), ("fil-ph", "fi")),
        (tmx("ger", unit(ita="B", deu="A")), ("de", "it")),
        (tmx("en", unit(it="C"), unit(it="B", en="A")), ("en", "it")),
    ],
    ids=range(4),
)
def test_the_source_of_a_tmx(write, content, languages):
    reader = Reader()
    assert list(reader.pairs(write("a.tmx", content)))[-1] == ("A", "B")
    assert reader.languages == languages


@pytest.mark.parametrize(
    ("bad", "encoding", "cause"),
    [
        (unit(en="a&#11;b", it="c"), "utf-8", "a character that XML forbids"),
        (unit(en="a\x01b", it="c"), "utf-16", "a character that XML forbids"),
        (unit(en="a", it="però"), "latin-1", "not in the encoding"),
        ('<tu><tuv xml:lang="en">a</tuv></tu>', "utf-8", "not inside a <seg>"),
    ],
    ids=range(4),
)
def test_a_bad_unit_is_refused_or_skipped(write, bad, encoding, cause):
    good = unit(en="A&#38;&amp;" * 5000, it="B")  # so that references lie across buffers
    path = write("a.tmx", tmx("en", good, bad, good).encode(encoding))
    with pytest.raises(InputError, match=cause):
        list(Reader().pairs(path))
    reader, pair = Reader(skip_bad=True), ("A&&" * 5000, "B")
    assert list(reader.pairs(path)) == [pair, ("", ""), pair]
    assert reader.skipped == [3]
