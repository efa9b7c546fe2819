"""The analyses that a spaCy pipeline nearly gave a content word, read from its tagger's scores."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from somagent.corpus.columns import Floats, Ints, owners_of, starts_of
from somagent.corpus.text import Labels
from somagent.corpus.trees import CONTENT_TAGS, UPOS, Analyses

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

_MARGIN = 6.0  # A tag whose logit is further below the best one is past any translation's help.
_TEMPERATURE = 2.0  # Taggers are too sure of themselves, so their logits are divided by this.


class Rival(NamedTuple):
    """One analysis of a doubted word."""

    position: int
    lemma: str
    upos: str
    features: str
    probability: float


class _Label(NamedTuple):
    """What one of a tagger's outputs stands for."""

    upos: str
    features: str


class RivalFinder:
    """Finds rivals with one pipeline. If its tagger's labels give no UPOS tags, there are none."""

    def __init__(self, nlp: "Language") -> None:
        from spacy.pipeline import Lemmatizer

        components: dict[str, Any] = dict(nlp.pipeline)
        self._tagger = components.get("morphologizer") or components.get("tagger")
        self._labels: list[_Label] = []
        if "morphologizer" in components:
            self._labels = _morphologizer_labels(components["morphologizer"])
        elif "tagger" in components and "attribute_ruler" in components:
            self._labels = _tagger_labels(components["tagger"], components["attribute_ruler"])
        tags = np.array([label.upos for label in self._labels], object)
        self._columns = {tag: np.flatnonzero(tags == tag) for tag in CONTENT_TAGS if tag in tags}
        # A trained lemmatiser does not look at the tag, so it has no other lemma for a rival.
        lemmatiser = components.get("lemmatizer")
        self._lemmatiser = lemmatiser if isinstance(lemmatiser, Lemmatizer) else None

    def find(self, docs: Sequence["Doc"]) -> list[list[Rival]]:
        """The analyses of each parsed sentence's doubted words. It alters those words in `docs`."""
        found: list[list[Rival]] = [[] for _ in docs]
        starts = starts_of([len(doc) for doc in docs])
        if not (self._tagger and self._columns and starts[-1]):
            return found
        logits = np.concatenate(self._tagger.model.predict(docs))
        labels = self._best_labels(logits)
        gaps = np.take_along_axis(logits, labels, axis=1) - logits.max(axis=1, keepdims=True)
        doubted = np.flatnonzero((gaps > -_MARGIN).sum(axis=1) > 1)
        for row, sentence in zip(doubted.tolist(), owners_of(starts)[doubted], strict=True):
            token = docs[sentence][row - starts[sentence]]
            ranked = sorted(zip(gaps[row].tolist(), labels[row].tolist(), strict=True))[::-1]
            close = [(gap, self._labels[label]) for gap, label in ranked if gap > -_MARGIN]
            found[sentence] += self._analyses(token, close)
        return found

    def _best_labels(self, logits: Floats) -> Ints:
        """For each token, the best label with each of the content tags."""
        best = [columns[logits[:, columns].argmax(axis=1)] for columns in self._columns.values()]
        return np.stack(best, axis=1)

    def _analyses(self, token: "Token", close: list[tuple[float, _Label]]) -> Iterator[Rival]:
        """A token's analysis and its rivals, given the close labels' logits, best first."""
        if token.is_lower:  # It is no name, whatever its translation is.
            close = [close[0], *(entry for entry in close[1:] if entry[1].upos != "PROPN")]
        is_overruled = close[0][1].upos != token.pos_  # A rule of the pipeline knew better.
        if is_overruled or len(close) == 1:
            return
        weights = [np.exp(gap / _TEMPERATURE) for gap, _ in close]
        first, *others = (float(weight / sum(weights)) for weight in weights)
        lemma = token.lemma_ or token.text
        yield Rival(token.i, lemma, token.pos_, str(token.morph), first)
        for (_, label), probability in zip(close[1:], others, strict=True):
            if self._lemmatiser:
                token.pos_ = label.upos
                token.set_morph(label.features)  # type: ignore[attr-defined]
                lemma = self._lemmatiser.lemmatize(token)[0] or token.text
            yield Rival(token.i, lemma, label.upos, label.features, probability)


def _morphologizer_labels(morphologizer: Any) -> list[_Label]:
    """Its labels are features with the tag among them, as in `Number=Sing|POS=NOUN`."""
    labels = []
    for label in morphologizer.labels:
        features = label.split("|")
        tag = next((f.removeprefix("POS=") for f in features if f.startswith("POS=")), "")
        labels.append(_Label(tag, "|".join(f for f in features if not f.startswith("POS="))))
    return labels


def _tagger_labels(tagger: Any, ruler: Any) -> list[_Label]:
    """Its labels are a treebank's own tags, which those rules translate that test nothing else."""
    labels = []
    for tag in tagger.labels:
        rules = [rule for rule in ruler.patterns if [{"TAG": tag}] in rule["patterns"]]
        attributes = rules[-1]["attrs"] if rules else {}
        labels.append(_Label(attributes.get("POS", ""), attributes.get("MORPH", "").strip("_")))
    return labels


def as_analyses(sentences: Sequence[Sequence[Rival]], starts: Ints) -> Analyses | None:
    """The rivals of a shard's sentences, which begin at the tokens `starts`, if there are any."""
    rivals = [rival for sentence in sentences for rival in sentence]
    if not rivals:
        return None
    positions, lemmas, tags, features, probabilities = zip(*rivals, strict=True)
    offsets = starts[:-1].repeat([len(sentence) for sentence in sentences])
    return Analyses(
        (offsets + positions).astype(np.int32),
        Labels.of(lemmas),
        np.array([UPOS.index(tag) for tag in tags], np.int8),
        Labels.of(features),
        np.array(probabilities, np.float32),
    )
