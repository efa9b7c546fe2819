"""Which brackets and quotation marks of a sentence belong together."""

from collections.abc import Sequence

PARENTHESES = "(（"  # These set a remark apart. All other marks may set off a name.

# Languages use the same quotation marks in opposite roles, so one mark may have several closers.
_CLOSERS = {
    **dict.fromkeys(PARENTHESES, ")）"),
    **dict(zip("[［{「『【〔《〈", "]］}」』】〕》〉", strict=True)),
    '"': '"”“',
    "“": '”"',
    "„": '“”"',
    "”": "”",
    "«": "»",
    "»": "«»",
    "‹": "›",
    "›": "‹",
    "'": "'",
    "‘": "’'",
    "‚": "‘’",
}
_APOSTROPHES = "'’"


def bracket_pairs(words: Sequence[str], joined: Sequence[bool]) -> dict[int, int]:
    """Map the position of each opening mark to that of its closing one.

    `joined` tells which tokens follow the one before without a space. An apostrophe at the end of
    a word, as in "the users' files", opens nothing.
    """
    pairs, unclosed = {}, list[int]()
    for position, word in enumerate(words):
        if len(word) != 1 or word.isalnum():
            continue
        depths = [n for n, opening in enumerate(unclosed) if word in _CLOSERS[words[opening]]]
        if depths:
            pairs[unclosed[depths[-1]]] = position
            del unclosed[depths[-1] :]
        elif word in _CLOSERS and not (word in _APOSTROPHES and joined[position]):
            unclosed.append(position)
    return pairs
