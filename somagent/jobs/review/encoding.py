"""The encoder that `filter` and `check` ask about doubtful cases, and can do without."""

from collections.abc import Callable, Sequence
from itertools import chain

from somagent.corpus.languages import Languages
from somagent.errors import ConfigError
from somagent.jobs.review.material import Material
from somagent.methods.contextual import sentence_similarity
from somagent.methods.contextual.sentence_similarity import EncodedSentence

_GROUP = 32  # A thread encodes so many sentences at a time.
Tokens = tuple[str, ...]
Encode = Callable[[Sequence[Tokens]], list[EncodedSentence] | None]


class OptionalEncoder:
    """An `Encode` that gives None, and says why the first time, if the encoder cannot be used."""

    def __init__(self, material: Material, notify: Callable[[str], None], cases: str) -> None:
        self._material, self._notify, self._cases = material, notify, cases
        self._has_failed = False

    def __call__(self, sentences: Sequence[Tokens]) -> list[EncodedSentence] | None:
        if self._has_failed:
            return None
        try:
            _require_known(self._material.languages)
            return self._on_all_cores(sentences)
        except ConfigError as error:
            self._has_failed = True
            self._notify(
                f"The doubtful {self._cases} were judged without the encoder, and less surely. "
                f"{error}"
            )
            return None

    def _on_all_cores(self, sentences: Sequence[Tokens]) -> list[EncodedSentence]:
        """Encode groups of similar length. The first is done alone, since it may download."""
        ordered = sorted(dict.fromkeys(sentences), key=len)
        first, *rest = (ordered[n : n + _GROUP] for n in range(0, len(ordered), _GROUP))
        vectors = sentence_similarity.encode(first)
        with self._material.workers() as workers:
            vectors += chain.from_iterable(workers.quietly(sentence_similarity.encode, rest))
        encoded = dict(zip(ordered, vectors, strict=True))
        return [encoded[sentence] for sentence in sentences]


def _require_known(languages: Languages) -> None:
    """Refuse languages in which the encoder would take translations for unrelated text."""
    for language in languages:
        if language is None:
            raise ConfigError("It is asked only once both languages are known.")
        if language not in sentence_similarity.LANGUAGES:
            raise ConfigError(f"It does not know the language '{language}'.")
