"""Marks that are no part of the word that they stand in: accelerators and soft hyphens.

An accelerator shows which key chooses a menu item: `&File` in Qt and Windows, `_File` in GTK,
`~File` in LibreOffice, and `ファイル(_F)` where the word has no Latin letter.
"""

from collections.abc import Iterator

import regex

from somagent.corpus.edits import Edit

SOFT_HYPHEN = "\u00ad"
WORD_MARK_SIGNS = (SOFT_HYPHEN, "&", "_", "~")

_ACCELERATED = regex.compile(
    r"""(?P<appended> \([&_~][A-Za-z\d]\) )
      | (?<![\w&~/\\$=]) (?P<before>[\p{L}\p{M}\u00ad]*+) (?P<mark>[&_~])
        (?P<after>\p{L}[\p{L}\p{M}\u00ad]*+) (?![\w&~=])""",
    regex.VERBOSE,
)


def unmarking_edits(text: str, translation: str) -> Iterator[Edit]:
    """Give the edits that take soft hyphens and the accelerator out of a text without code."""
    for hyphen in regex.finditer(SOFT_HYPHEN, text) if SOFT_HYPHEN in text else ():
        yield Edit(*hyphen.span(), "")
    for word in _ACCELERATED.finditer(text):
        if word["appended"]:
            yield Edit(*word.span(), "")
        elif _is_accelerator(word, translation):
            yield Edit(*word.span("mark"), "")


def _is_accelerator(word: regex.Match[str], translation: str) -> bool:
    """Tell an accelerator from the same character in `AT&T` or `user_name`."""
    letters = word["before"] + word["after"]
    if word["mark"] == "&":
        return not (word["before"] and letters.isupper())
    if letters.istitle() and not word["before"]:
        return True
    # A translation copies an identifier, and has an accelerator of its own for an accelerator.
    is_copied = word[0] in translation and not letters.istitle()
    return translation.count(word["mark"]) == 1 and not is_copied
