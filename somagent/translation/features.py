"""The features of the log-linear model. Both decoders use the one vector."""

import numpy as np

from somagent.corpus.columns import Floats

# Each feature has the weight that tuning starts from. docs/translation.md says what each means.
_STARTING_WEIGHTS = {
    **dict.fromkeys(("inverse", "inverse-lexical", "direct", "direct-lexical"), 0.2),
    "rarity": -0.2,
    "rules": 0.0,
    "words": 0.9,
    "language-model": 0.5,
    "copied": -1.0,
    "distortion": -0.2,
    **{
        f"{how}-{when}": 0.2
        for when in ("before", "after")
        for how in ("monotone", "swap", "apart")
    },
    "glue": 0.0,
    "gaps": -0.3,
    "inverted": -0.3,
    "labelling": 0.05,
    "mismatch": -0.1,
    "sense": 0.3,
    "catena": 0.0,
    "transfer": 0.1,
    "lemma": -0.2,
    "cognate": 0.0,
    "spelling": 1.5,
    "name-changed": -2.0,
    "noun-phrase": -0.5,
    "reranked": 0.2,
}
NAMES = tuple(_STARTING_WEIGHTS)
COUNT = len(NAMES)
INDEX = {name: n for n, name in enumerate(NAMES)}
TRANSLATION = NAMES[:4]  # the four scores of a phrase table
# Kernels know features by their numbers. The six orientations begin at ORIENTATION.
LANGUAGE_MODEL, DISTORTION = INDEX["language-model"], INDEX["distortion"]
ORIENTATION, GLUE, MISMATCH = INDEX["monotone-before"], INDEX["glue"], INDEX["mismatch"]


def starting_weights() -> Floats:
    """Return the weights of a system that is not tuned."""
    return np.array(list(_STARTING_WEIGHTS.values()), np.float32)
