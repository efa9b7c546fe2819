"""Cased BLEU and chrF by sacreBLEU, NIST by NLTK, and the paired bootstrap (Koehn 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from somagent.corpus.columns import Floats
from somagent.corpus.languages import primary
from somagent.errors import InputError

_RESAMPLES = 1000  # as in sacreBLEU's paired bootstrap
_NIST_ORDER = 5  # NIST counts n-grams of up to this length
_TOKENISERS = {"zh": "zh", "ja": "char"}  # sacreBLEU's; other languages get its default, 13a
# The columns of BLEU's statistics. The count of all 1-grams is the translation's length.
_MATCHED, _ALL, _LENGTH, _REFERENCE_LENGTH = slice(0, 4), slice(4, 8), 4, 8
_LEAST_MATCHED = 0.1  # keeps the logarithm finite in a resample without any match


@dataclass(frozen=True)
class Quality:
    """The scores of one translation of a test set."""

    bleu: float
    chrf: float
    nist: float
    counts: Floats  # (sentences, 9): BLEU's matched n-grams, all n-grams, the reference's length


class References:
    """The reference translations of a test set, against which several systems can be scored."""

    def __init__(self, lines: Sequence[str], language: str | None = None) -> None:
        if not any(map(str.strip, lines)):
            raise InputError("The references are empty. Give a translation a line.")
        self._lines = list(lines)
        tokeniser = _TOKENISERS.get(primary(language or ""), "13a")
        self._bleu = BLEU(tokenize=tokeniser, effective_order=True)
        self._chrf = CHRF(references=[self._lines])

    @cached_property
    def _tokens(self) -> list[list[list[str]]]:
        return [[self._bleu.tokenizer(line).split()] for line in self._lines]

    @property
    def signature(self) -> str:
        """sacreBLEU's signature. Effective order is on only for gathering the sentences' counts."""
        return str(self._bleu.get_signature()).replace("eff:yes", "eff:no")

    def score(self, translations: Sequence[str], name: str = "The translation") -> Quality:
        """Score one translation for each reference. An error calls them by `name`."""
        from nltk.translate.nist_score import corpus_nist

        if len(translations) != len(self._lines):
            raise InputError(
                f"{name} has {len(translations)} lines for {len(self._lines)} references. "
                "Give one a line, in the same order."
            )
        pairs = zip(translations, self._lines, strict=True)
        scores = (self._bleu.sentence_score(line, [reference]) for line, reference in pairs)
        counts = np.array([[*score.counts, *score.totals, score.ref_len] for score in scores])
        totals = counts.sum(axis=0).tolist()
        bleu = BLEU.compute_bleu(
            totals[_MATCHED], totals[_ALL], totals[_LENGTH], totals[_REFERENCE_LENGTH], "exp"
        )
        tokens = [self._bleu.tokenizer(line).split() for line in translations]
        nist_order = min(_NIST_ORDER, max(map(len, tokens)))
        nist = corpus_nist(self._tokens, tokens, nist_order) if nist_order else 0.0
        return Quality(bleu.score, self._chrf.corpus_score(translations, None).score, nist, counts)


def p_value(system: Sequence[Quality], baseline: Sequence[Quality]) -> float:
    """Test the difference in BLEU, averaged over each system's tuning runs, on both sides.

    As in sacreBLEU's paired bootstrap, p is how often a resampled difference strays as far from
    the mean as the real one is from zero.
    """
    size = len(system[0].counts)
    resamples = np.random.default_rng(0).multinomial(size, [1 / size] * size, _RESAMPLES)
    samples = np.vstack([np.ones(size), resamples])  # the first is the test set itself
    system_bleu, baseline_bleu = (
        np.mean([_bleu(samples @ run.counts) for run in runs], axis=0)
        for runs in (system, baseline)
    )
    differences = system_bleu - baseline_bleu
    real, resampled = differences[0], differences[1:]
    return float((np.sum(abs(resampled - resampled.mean()) >= abs(real)) + 1) / (_RESAMPLES + 1))


def _bleu(totals: Floats) -> Floats:
    """Compute BLEU, from 0 to 1, for each row of summed statistics."""
    precisions = np.maximum(totals[:, _MATCHED], _LEAST_MATCHED) / np.maximum(totals[:, _ALL], 1)
    length_ratio = totals[:, _REFERENCE_LENGTH] / np.maximum(totals[:, _LENGTH], 1)
    scores: Floats = np.exp(np.log(precisions).mean(axis=1) + np.minimum(1 - length_ratio, 0))
    return scores


def score_translations(
    translations: Sequence[str], references: Sequence[str], language: str | None = None
) -> Quality:
    """Score translations by BLEU, chrF and NIST, against one reference each.

    `language` matters for Chinese and Japanese, which are split into characters.
    """
    return References(references, language).score(translations)
