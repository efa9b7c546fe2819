"""Words in scripts that put no spaces between them, as ICU's dictionaries find them.

ICU has dictionaries for Chinese, Japanese, Thai, Lao, Khmer and Burmese, and cuts Tibetan into
syllables. It chooses by script, so no language has to be named. It is loaded on first use.
"""

from collections.abc import Callable, Iterable
from functools import cache

_ROOT_LOCALE = ""


def find_words(letters: str) -> list[str]:
    """Cut a stretch of letters without spaces into words. Joined, they give it back."""
    return list(_word_breaker()(letters, _ROOT_LOCALE))


def signature() -> dict[str, str]:
    """Name the segmenter, as an entry for a run's resources."""
    from icu4py import icu_version

    return {"segmenter": f"ICU=={icu_version}"}


@cache
def _word_breaker() -> Callable[[str, str], Iterable[str]]:
    from icu4py.breakers import WordBreaker

    # ICU loads a dictionary when it first meets its script. The mark ー belongs to no script, so
    # text that begins with it would be cut in one way before that and in another afterwards.
    list(WordBreaker("日本語", _ROOT_LOCALE))
    return WordBreaker
