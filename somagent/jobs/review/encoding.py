"""The encoder that `filter` and `check` ask about doubtful cases, and can do without."""

from collections.abc import Callable, Sequence

from somagent.corpus.languages import Languages
from somagent.errors import ConfigError
from somagent.methods.contextual import sentence_similarity
from somagent.methods.contextual.sentence_similarity import EncodedSentence

Tokens = tuple[str, ...]
Encode = Callable[[Sequence[Tokens]], list[EncodedSentence] | None]


class OptionalEncoder:
    """An `Encode` that gives None, and says why the first time, if the encoder cannot be used."""

    def __init__(self, languages: Languages, notify: Callable[[str], None], cases: str) -> None:
        self._languages, self._notify, self._cases = languages, notify, cases
        self._has_failed = False

    def __call__(self, sentences: Sequence[Tokens]) -> list[EncodedSentence] | None:
        if self._has_failed:
            return None
        try:
            _require_known(self._languages)
            return sentence_similarity.encode(sentences)
        except ConfigError as error:
            self._has_failed = True
            self._notify(
                f"The doubtful {self._cases} were judged without the encoder, and less surely. "
                f"{error}"
            )
            return None


def _require_known(languages: Languages) -> None:
    """Refuse languages in which the encoder would take translations for unrelated text."""
    for language in languages:
        if language is None:
            raise ConfigError("It is asked only once both languages are known.")
        if language not in sentence_similarity.LANGUAGES:
            raise ConfigError(f"It does not know the language '{language}'.")
