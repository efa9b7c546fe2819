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

_RESAMPLES = 1000


@dataclass(frozen=True)
class Quality:
    bleu: float
    chrf: float
    nist: float
    counts: Floats  # (sentences, 9): BLEU's matched n-grams, all n-grams, the reference's length


class References:
    def __init__(self, lines: Sequence[str], language: str | None = None) -> None:
        if not any(map(str.strip, lines)):
            raise InputError("The references are empty. Give a translation a line.")
        self._lines = list(lines)
        split = {"zh": "zh", "ja": "char"}.get(primary(language or ""), "13a")
        self._bleu = BLEU(tokenize=split, effective_order=True)
        self._chrf = CHRF(references=[self._lines])

    @cached_property
    def _tokens(self) -> list[list[list[str]]]:
        return [[self._bleu.tokenizer(line).split()] for line in self._lines]

    @property
    def signature(self) -> str:
        return str(self._bleu.get_signature()).replace("eff:yes", "eff:no")

    def score(self, translations: Sequence[str], name: str = "The translation") -> Quality:
        from nltk.translate.nist_score import corpus_nist

        if len(translations) != len(self._lines):
            raise InputError(
                f"{name} has {len(translations)} lines for {len(self._lines)} references. "
                "Give one a line, in the same order."
            )
        both = zip(translations, self._lines, strict=True)
        scores = (self._bleu.sentence_score(own, [reference]) for own, reference in both)
        counts = np.array([[*own.counts, *own.totals, own.ref_len] for own in scores])
        total = counts.sum(axis=0).tolist()
        bleu = BLEU.compute_bleu(total[:4], total[4:8], total[4], total[8], "exp").score
        tokens = [self._bleu.tokenizer(line).split() for line in translations]
        longest = min(5, max(map(len, tokens)))
        nist = corpus_nist(self._tokens, tokens, longest) if longest else 0.0
        return Quality(bleu, self._chrf.corpus_score(translations, None).score, nist, counts)


def p_value(system: Sequence[Quality], baseline: Sequence[Quality]) -> float:
    """Two-sided, for the difference in mean BLEU over the tuning runs of each, as sacreBLEU's
    paired bootstrap has it: how often resampled differences stray as far as the real one is."""
    size = len(system[0].counts)
    samples = np.random.default_rng(0).multinomial(size, [1 / size] * size, _RESAMPLES)
    samples = np.vstack([np.ones(size), samples])
    own, other = (
        np.mean([_bleu(samples @ run.counts) for run in runs], axis=0)
        for runs in (system, baseline)
    )
    real, resampled = own[0] - other[0], own[1:] - other[1:]
    return float((np.sum(abs(resampled - resampled.mean()) >= abs(real)) + 1) / (_RESAMPLES + 1))


def _bleu(totals: Floats) -> Floats:
    precision = np.log(np.maximum(totals[:, :4], 0.1) / np.maximum(totals[:, 4:8], 1)).mean(axis=1)
    scores: Floats = np.exp(
        precision + np.minimum(1 - totals[:, 8] / np.maximum(totals[:, 4], 1), 0)
    )
    return scores


def score_translations(
    translations: Sequence[str], references: Sequence[str], language: str | None = None
) -> Quality:
    """`language` matters for Chinese and Japanese, which are split into characters."""
    return References(references, language).score(translations)
