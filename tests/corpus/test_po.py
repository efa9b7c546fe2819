import gettext
import shutil
import subprocess

import pytest

from somagent.corpus.reading import Reader
from somagent.errors import InputError

HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: {}\\n{}\\n"\n\n'
ODD_SYNTAX = (
    HEADER.format("de", "X-Generator: none")
    + r"""#no space after the mark
msgid"Close"msgstr"Schlie\303"
"\237en" # a remark

#, fuzzy
#~ msgid "old"
#~ msgstr "alt"

msgid
  "Tab\there"
msgstr
"Glocke\a \x22hier\" \\n\
 weiter"
#, c-format,fuzzy
#| msgid "Sav"
msgid "Save" msgstr "Falsch"
"""
)
RULES = {
    "ar": "nplurals=6; plural=n==0?0:n==1?1:n==2?2:n%100>=3&&n%100<=10?3:n%100>=11?4:5;",
    "pl": "nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10||n%100>=20) ? 1 : 2);",
    "ja": "nplurals=1; plural=0;",
    "xx": "nplurals=INTEGER; plural=EXPRESSION;",
}


def plural_entry(language, forms):
    header = HEADER.format(language, f"Plural-Forms: {RULES[language]}")
    translations = "".join(f'msgstr[{n}] "form {n}"\n' for n in range(forms))
    return f'{header}msgid "a day"\nmsgid_plural "days"\n{translations}'


def test_odd_but_valid_syntax(write):
    assert list(Reader().pairs(write("a.po", ODD_SYNTAX))) == [
        ("Close", "Schließen"),
        ("Tab\there", 'Glocke\a "hier" \\n weiter'),
        ("Save", ""),
    ]


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs GNU gettext")
def test_translations_are_those_that_msgfmt_compiles(write, tmp_path):
    path = write("a.po", ODD_SYNTAX)
    subprocess.run(["msgfmt", path, "-o", tmp_path / "a.mo"], check=True, capture_output=True)
    with (tmp_path / "a.mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    for original, translation in Reader().pairs(path):
        assert compiled.gettext(str(original)) == (translation or original)


@pytest.mark.parametrize(
    ("language", "forms", "one", "many"),
    [("ar", 6, 1, 3), ("pl", 3, 0, 2), ("ja", 1, 0, 0), ("xx", 2, 0, 1)],
)
def test_plural_forms_follow_the_header(write, language, forms, one, many):
    pairs = list(Reader().pairs(write("a.po", plural_entry(language, forms))))
    assert pairs == [("a day", f"form {one}"), ("days", f"form {many}")]


def test_several_forms_without_a_rule_are_not_guessed(write):
    with pytest.raises(InputError, match="line 4: several plural forms.*Plural-Forms"):
        list(Reader().pairs(write("a.po", plural_entry("xx", 3))))


@pytest.mark.parametrize(
    "content", ['msgid "a"\n', 'msgstr "b"\n', 'msgid "a"\nmsgstr\n', 'msgid "a\nmsgstr "b"\n']
)
def test_a_broken_entry_is_refused(write, content):
    with pytest.raises(InputError, match="line 1: not valid PO"):
        list(Reader().pairs(write("a.po", content)))


def test_another_target_language_does_not_turn_the_file_round(write):
    path = write("a.po", HEADER.format("it", "") + 'msgid "dog"\nmsgstr "cane"\n')
    with pytest.raises(InputError, match="has it, but no 'fr'"):
        list(Reader(languages=(None, "fr")).pairs(path))
    assert list(Reader(languages=("en", None)).pairs(path)) == [("dog", "cane")]
    assert list(Reader(languages=("it", "en")).pairs(path)) == [("cane", "dog")]
