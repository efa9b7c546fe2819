import codecs
import random
import re
from itertools import count

import pytest
from lxml import etree
from typer.testing import CliRunner

import somagent
from somagent.cli.main import app
from somagent.corpus.reading import Reader
from somagent.errors import InputError

READS = "Peter lee un libro viejo."
BOOK = 'Peter liest ein <g id="1">Buch</g>.'
FIXED = 'canReorder="{}" canCopy="no" canDelete="no"'.format


def version_2(*units):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="de" trgLang="es">'
        + "<file>"
        + "".join(f'<unit id="u{n}">{unit}</unit>\n' for n, unit in enumerate(units))
        + "</file></xliff>"
    )


def version_1(*units):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:sdl="s" xmlns:mq="m">'
        + '<file source-language="de" target-language="es"><body>'
        + "\n".join(units)
        + "</body></file></xliff>"
    )


def segment(source, target):
    return f"<segment><source>{source}</source><target>{target}</target></segment>"


def unit(source, target, attributes="id='1'", more=""):
    return f"<trans-unit {attributes}><source>{source}</source><target>{target}</target>{more}</trans-unit>"


# Each case has the source, the target, and what the target becomes.
CASES = {
    "nested": (
        '<pc id="1">Peter</pc> liest ein <pc id="2"><pc id="3">altes</pc> Buch</pc>.<ph id="4"/>',
        READS,
        '<pc id="1">Peter</pc> lee un <pc id="2">libro <pc id="3">viejo</pc></pc>.<ph id="4"/>',
    ),
    "two elements": (
        'Peter <ph id="1"/>liest ein <sc id="2"/>altes<ec startRef="2"/> Buch.',
        READS,
        'Peter <ph id="1"/>lee un libro <sc id="2"/>viejo<ec startRef="2"/>.',
    ),
    "the target's marks": (
        '<pc id="1">Peter liest</pc> ein Buch.<cp hex="0002"/>',
        'Peter <mrk id="m" type="comment">lee un</mrk> libro<cp hex="0001"/>.<!-- sic -->',
        '<pc id="1">Peter <mrk id="m" type="comment">lee</mrk></pc> un libro<cp hex="0001"/>.<!-- sic -->',
    ),
    "line break": (
        'Peter liest<ph id="1"/>ein Buch.',
        "Peter lee un libro.",
        'Peter lee<ph id="1"/> un libro.',
    ),
    "formula": (
        'Peter trinkt C<pc id="1">2</pc>H<pc id="2">6</pc>O.',
        "Peter bebe C2H6O.",
        'Peter bebe C<pc id="1">2</pc>H<pc id="2">6</pc>O.',
    ),
    "footnote": (
        'Peter liest ein Buch<pc id="1">3</pc>.',
        "Peter lee un libro3.",
        'Peter lee un libro<pc id="1">3</pc>.',
    ),
    "part of a word": (
        'Peter liest ein <pc id="1">B</pc>uch.',
        "Peter lee un libro.",
        'Peter lee un <pc id="1">libro</pc>.',
    ),
    "name in a compound": (
        '<pc id="1">Peter</pc> liest.',
        "Peter-Pan lee.",
        '<pc id="1">Peter</pc>-Pan lee.',
    ),
    "whole segment": (
        '<pc id="1"> Peter liest.</pc>',
        " &lt;Peter&gt;",
        '<pc id="1"> &lt;Peter&gt;</pc>',
    ),
    "added quotes": (
        'Peter liest <pc id="1">Buch</pc>.',
        "Peter lee «Libro nuevo».",
        'Peter lee <pc id="1">«Libro nuevo»</pc>.',
    ),
    "quotes outside": (
        'Peter liest „<pc id="1">Buch</pc>“.',
        "Peter lee «libro».",
        'Peter lee «<pc id="1">libro</pc>».',
    ),
    "brackets inside": (
        'Peter liest <pc id="1">(ein Buch)</pc>.',
        "Peter lee (un libro).",
        'Peter lee <pc id="1">(un libro)</pc>.',
    ),
    "added comma": (
        'Peter liest <ph id="1"/>ein Buch.',
        "Peter lee, un libro.",
        'Peter lee, <ph id="1"/>un libro.',
    ),
    "variable": (
        'Peter liest <ph id="1"/> Bücher von <ph id="2"/>.',
        "Peter lee libros de.",
        'Peter lee <ph id="1"/> libros de <ph id="2"/>.',
    ),
    "variable with its spaces": (
        'Peter liest <ph id="1"/> Bücher.',
        "Peter lee  libros.",
        'Peter lee <ph id="1"/> libros.',
    ),
    "HTML in CDATA": (
        "<![CDATA[Peter liest ein <b>altes</b> Buch.<br>]]>",
        f"<![CDATA[{READS}]]>",
        "<![CDATA[Peter lee un libro <b>viejo</b>.<br>]]>",
    ),
    "escaped HTML": (
        'Peter liest ein &lt;a href="x"&gt;altes&lt;/a&gt; Buch.',
        READS,
        'Peter lee un libro &lt;a href="x"&gt;viejo&lt;/a&gt;.',
    ),
    "quoted HTML": (
        'Peter liest <pc id="1">&lt;br/&gt;</pc>.',
        "Peter lee &lt;br/&gt;.",
        'Peter lee <pc id="1">&lt;br/&gt;</pc>.',
    ),
    "HTML that is there": (
        "<![CDATA[<b>Peter</b> liest.]]>",
        *["<![CDATA[<b>Peter lee.</b>]]>"] * 2,
    ),
    "tags that are there": ('<pc id="1">Peter</pc> liest.', *['Peter <pc id="1">lee</pc>.'] * 2),
    "in another form": (
        '<pc id="1">Peter</pc> liest.',
        *['<sc id="1"/>Peter<ec startRef="1"/> lee.'] * 2,
    ),
    "bookmark": (
        '<mrk id="m"/><pc id="1">Peter</pc> liest.',
        'Peter lee.<mrk id="m"/>',
        '<pc id="1">Peter</pc> lee.<mrk id="m"/>',
    ),
    "tracked change": (
        'Peter liest <mrk mtype="x-sdl-deleted">nie</mrk><mrk mtype="x-sdl-added">ein</mrk> Buch.',
        *["Peter lee un libro."] * 2,
    ),
} | {
    f"pair {opening}": (
        f"Peter liest ein {opening}altes{closing} Buch.",
        READS,
        f"Peter lee un libro {opening}viejo{closing}.",
    )
    for opening, closing in [
        ('<x id="START_TAG_SPAN_1"/>', '<x id="CLOSE_TAG_SPAN"/>'),
        ('<ph id="1">{b}</ph>', '<ph id="2">{/b}</ph>'),
        ('<ph id="1" disp="[i]"/>', '<ph id="2" disp="[/i]"/>'),
        ('<bx id="1"/>', '<ex id="2"/>'),
    ]
}


@pytest.fixture(scope="module")
def placed(tmp_path_factory, demo):
    path = tmp_path_factory.mktemp("tags") / "cases.xlf"
    path.write_text(version_2(*(segment(*case[:2]) for case in CASES.values())))
    content = somagent.project_tags(path, model=demo).content.decode()
    return dict(zip(CASES, re.findall("<target>(.*)</target>", content), strict=True))


@pytest.fixture
def project(write, fast_folder):
    return lambda content, **options: somagent.project_tags(
        write("a.xlf", content), model=fast_folder, **options
    )


@pytest.mark.parametrize("case", CASES)
def test_tags_are_placed(placed, case):
    assert placed[case] == CASES[case][2]


def test_codes_that_may_not_be_reordered_are_not(write, demo):
    first, second = f'<pc id="1" {FIXED("firstNo")}>', f'<pc id="2" {FIXED("no")}>'
    content = version_2(segment(f"Peter liest ein {first}altes</pc> {second}Buch</pc>.", READS))
    done = somagent.project_tags(write("a.xlf", content), model=demo)
    target = etree.fromstring(done.content).find(".//{*}target")
    assert [code.get("id") for code in target] == ["1", "2"]
    assert [code.text for code in target] in (["viejo", None], [None, "libro"])
    assert [remark[1:] for remark in done.remarks] == [("u0", "empty")]


@pytest.mark.parametrize("replace_tags", [False, True])
def test_ids_belong_to_the_unit(project, replace_tags):
    moved = segment('Peter <ph id="1"/>liest.', "Peter lee.") + segment("Gut.", '<ph id="1"/>Bien.')
    halved = segment('<sc id="1"/>Peter liest.', "Peter lee.") + segment(
        'Gut.<ec startRef="1"/>', ""
    )
    content = version_2(moved, halved)
    assert project(content, replace_tags=replace_tags).content.decode() == content


def test_locked_units_are_named_and_not_edited(project):
    trados = '<sdl:seg-defs><sdl:seg id="1" locked="true"/></sdl:seg-defs>'
    content = version_1(
        unit(BOOK, READS, 'id="a" translate="no"'),
        f'<group translate="no">{unit(BOOK, READS, "id=" + repr("b"))}</group>',
        unit(BOOK, READS, 'id="c" mq:locked="locked"'),
        unit(BOOK, READS, 'id="d"', trados),
        unit(BOOK + '<x id="2"/>', READS + '<x id="2"/>', 'id="e"'),
        unit(BOOK, "", 'id="f"'),
    )
    done = project(content)
    assert done.content.decode() == content
    problems = [*["locked"] * 4, "incomplete", "untranslated"]
    assert [remark[1:] for remark in done.remarks] == list(zip("abcdef", problems, strict=True))


@pytest.mark.parametrize(
    ("mark", "declared", "codec"),
    [
        (codecs.BOM_UTF8, "utf-8", "utf-8"),
        (codecs.BOM_UTF16_BE, "UTF-16", "utf-16-be"),
        (codecs.BOM_UTF16_LE, "UTF-16", "utf-16-le"),
        (b"", "windows-1252", "cp1252"),
    ],
)
def test_every_other_byte_stays(project, mark, declared, codec):
    def file(target):
        untouched = unit("Grü&#223;e <![CDATA[&]]> &firm;", "Adiós<x  id = 'a>b' ></x>")
        prolog = (
            f"<?xml version='1.0' encoding='{declared}'?>\n<!DOCTYPE xliff [<!ENTITY firm 'A'>]>"
        )
        text = prolog + version_1(untouched, unit(BOOK, target), untouched) + "\n<!-- é -->\n"
        return mark + text.replace("\n", "\r\n").encode(codec, "xmlcharrefreplace")

    done = project(file("Peter leyó\nun libro. →"))
    assert done.content == file('Peter leyó\nun <g id="1">libro</g>. →')


def test_replacing_keeps_the_translations_attributes_and_unique_numbers(write, fast_folder):
    def memory(target):
        source = '<bpt i="1" x="1"/>Peter<ept i="1"/> liest.<ph x="2">alt=Buch</ph>'
        variants = (
            f'<tuv lang="de"><seg>{source}</seg></tuv><tuv lang="es"><seg>{target}</seg></tuv>'
        )
        return f"<tmx><body><tu>{variants}</tu></body></tmx>"

    image, extra = '<ph x="2">alt=libro</ph>', '<bpt i="1" x="7"/>lee<ept i="1"/>'
    path = write("a.tmx", memory(f"{image}Peter {extra}."))
    done = somagent.project_tags(path, model=fast_folder, replace_tags=True)
    assert done.content.decode() == memory(f'<bpt i="2" x="1"/>Peter<ept i="2"/> {extra}.{image}')


def test_the_source_of_an_xliff_is_never_edited(write):
    path = write("a.xlf", version_1(unit("Buch", '<g id="1">libro</g>')))
    with pytest.raises(InputError, match="written into the source"):
        somagent.project_tags(path, src_lang="es", tgt_lang="de", society="fast")


def test_a_folder_is_written_to_a_folder_and_learns_from_more_text(tmp_path, write, pairs):
    content = version_1(
        unit('Heute schläft der <g id="1">Hund</g>.', "El perro duerme hoy."),
        unit(BOOK, "", "id='k'"),
    )
    (tmp_path / "in" / "deep").mkdir(parents=True)
    write("in/a.xlf", content), write("in/deep/a.xlf", content), write("in/b.txt", "a ||| b\n")
    text = write("more.txt", "".join(f"{source} ||| {target}\n" for source, target in pairs))
    arguments = ["project", str(tmp_path / "in"), "--society", "fast", "--text", str(text)]
    assert "need --out" in CliRunner().invoke(app, arguments).output
    done = CliRunner().invoke(app, [*arguments, "--out", str(tmp_path / "out")])
    assert re.search(
        r"deep.a.xlf: Placed 1 tags in 1 segments.\n.*deep.a.xlf, id k: .*no translation",
        done.output,
    )
    written = [path.read_text() for path in (tmp_path / "out").rglob("*.*")]
    assert written == [content.replace("perro", '<g id="1">perro</g>')] * 2


def test_no_tag_or_text_is_lost_in_real_memories(data, write):
    for name in ("rmraya_tmxeditor_es.ditamap.tmx", "omegat_ImportTest2A.tmx"):
        path = data / "cat" / name
        done = somagent.project_tags(path, replace_tags=True, society="fast")
        after = list(Reader().pairs(write("a.tmx", done.content)))
        for (source, target), (new_source, new_target) in zip(
            Reader().pairs(path), after, strict=True
        ):
            assert (source, target.split()) == (new_source, new_target.split())
            assert {tag[2:] for tag in source.tags} <= {tag[2:] for tag in new_target.tags}


def test_any_markup_arrives_whole_and_changes_no_text(project, write):
    chance, numbers = random.Random(0), count()
    words = [
        "Peter",
        "Buch",
        "a2",
        "B",
        "-",
        " ",
        " ",
        " ",
        "(",
        ")",
        '"',
        ".",
        "%s",
        "本",
        "&amp;",
    ]

    def text():
        return "".join(chance.choices(words, k=chance.randrange(5)))

    def tagged(depth):
        if depth == 0 or chance.random() < 0.2:
            return text()
        id, inner = next(numbers), tagged(depth - 1)
        forms = [
            '<pc id="{0}">{1}</pc>',
            '<sc id="{0}"/>{1}<ec startRef="{0}"/>',
            '<ph id="{0}"/>{1}',
        ]
        return text() + chance.choice(forms).format(id, inner) + tagged(depth - 1)

    content = version_2(*(segment(tagged(3), f"{text()}x{text()}{text()}") for _ in range(80)))
    before = list(Reader().pairs(write("before.xlf", content)))
    after = Reader().pairs(write("after.xlf", project(content, notify=print).content))
    for (source, target), (_, new) in zip(before, after, strict=True):
        assert new.replace(" ", "") == target.replace(" ", "")
        assert sorted(tag[2:] for tag in new.tags) == sorted(tag[2:] for tag in source.tags)
