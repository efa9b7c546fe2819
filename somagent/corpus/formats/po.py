"""Gettext catalogues. The declared charset is often wrong, so it is not used."""

import re
from collections.abc import Iterable, Iterator

import polib

from somagent.corpus.segments import Marked, Unit, codes_of
from somagent.errors import InputError

_FALSE_BREAKS = re.compile("[\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")  # where polib would end a line


def read(lines: Iterable[str], place: str) -> Iterator[Unit]:
    """A fuzzy entry is untranslated, as for `msgfmt`. A plural is a second unit. The id is the
    entry's context, or else its number."""
    try:
        catalogue = polib.pofile(_FALSE_BREAKS.sub(" ", "\n".join((*lines, ""))), encoding="utf-8")
    except (OSError, ValueError) as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        raise InputError(
            f"{place}{f', line {line[1]}' if line else ''}: not valid PO. Check its quotes."
        ) from None
    header = {key.lower(): value for key, value in catalogue.metadata.items()}
    source, target = codes_of(
        [header.get("x-source-language"), header.get("language") or header.get("x-language")]
    )
    codes = source, target * (target != source)
    for number, entry in enumerate((entry for entry in catalogue if not entry.obsolete), 1):
        id, forms = entry.msgctxt or str(number), entry.msgstr_plural
        rows = [(id, entry.msgid, entry.msgstr or forms.get(0, ""))]
        if entry.msgid_plural:
            rows.append((f"{id}/plural", entry.msgid_plural, forms.get(1, forms.get(0, ""))))
        for id, original, translation in rows:
            segments = Marked(original, id), Marked("" if entry.fuzzy else translation, id)
            yield Unit(entry.linenum or 0, codes, segments)
