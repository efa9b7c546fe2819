"""The scores of translations, and the significance of their differences."""

import pytest
import sacrebleu

from somagent.translation import scoring


def test_scores_are_sacrebleus_and_the_bootstrap_tells_noise_from_gain(pairs):
    references = [target for _, target in pairs]
    scorer = scoring.References(references)

    def spoiled(every, first):
        return [
            " ".join(r.split()[1:]) if n % every == first else r for n, r in enumerate(references)
        ]

    one, other, worse = (scorer.score(spoiled(*how)) for how in ((4, 0), (4, 1), (1, 0)))
    assert one.bleu == pytest.approx(sacrebleu.corpus_bleu(spoiled(4, 0), [references]).score)
    assert one.chrf == pytest.approx(sacrebleu.corpus_chrf(spoiled(4, 0), [references]).score)
    assert one.nist > worse.nist
    assert scoring.p_value([one], [worse]) < 0.01 < 0.3 < scoring.p_value([one], [other])
