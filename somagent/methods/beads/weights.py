"""The weight of each feature of a bead. `benchmarks/sentence_weights.py` fits them."""

WITHOUT_ENCODER = {
    "paired": 0.04,
    "omitted": 0.87,
    "extra sentences": -0.96,
    "extra on both sides": 0.31,
    "length misfit": -0.58,
    "paired length": 0.95,
    "omitted length": -1.03,
    "joined after a colon": 0.87,
    "joined after no mark": -0.98,
    "omitted with no mark": 1.14,
    "endings differ": -1.02,
    "cases differ": -0.6,
    "words": 0.52,
}
WITH_ENCODER = {
    "paired": 0.07,
    "omitted": 1.01,
    "extra sentences": -1.16,
    "extra on both sides": 0.55,
    "length misfit": -0.46,
    "paired length": 0.51,
    "omitted length": -1.04,
    "joined after a colon": 1.0,
    "joined after no mark": -0.97,
    "omitted with no mark": 1.11,
    "endings differ": -0.59,
    "cases differ": -0.6,
    "words": 0.05,
    "meanings": 0.48,
    "meanings against": 0.17,
}
