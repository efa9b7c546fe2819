"""Compiled gettext catalogues (MO). They hold only the translated entries, sorted by their text."""

import struct
from collections.abc import Iterator

from somagent.corpus.formats import po
from somagent.corpus.segments import Unit
from somagent.errors import InputError

SUFFIXES = (".mo", ".gmo")
MAGIC = (b"\xde\x12\x04\x95", b"\x95\x04\x12\xde")  # little-endian and big-endian


def read(content: bytes, file: str) -> Iterator[Unit]:
    """Read the entries as `po.read` does. An entry's number stands for its line."""
    import polib

    try:
        catalogue = polib.mofile(content)  # type: ignore[call-overload]  # It takes bytes too.
    except OSError, ValueError, LookupError, struct.error:
        raise InputError(
            f"{file} is not a valid MO file, or not in the charset that it declares. "
            "Compile it again, or give its PO file."
        ) from None
    messages = []
    for number, entry in enumerate(catalogue, 1):
        texts = {"msgid": entry.msgid, "msgctxt": entry.msgctxt or ""}
        if entry.msgid_plural:
            texts["msgid_plural"] = entry.msgid_plural
            texts |= {f"msgstr[{form}]": text for form, text in entry.msgstr_plural.items()}
        else:
            texts["msgstr"] = entry.msgstr
        messages.append(po.Message(number, texts, fuzzy=False))
    return po.units(messages, {name.lower(): value for name, value in catalogue.metadata.items()})
