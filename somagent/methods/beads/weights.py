"""The weight of each feature of a bead. `benchmarks/sentence_weights.py` fits them."""

WITHOUT_ENCODER = {
    "paired": 0.1,
    "omitted": 0.83,
    "extra sentences": -1.04,
    "extra on both sides": 0.37,
    "length misfit": -0.58,
    "paired length": 0.93,
    "omitted length": -1.08,
    "joined after a colon": 0.87,
    "joined after no mark": -0.97,
    "omitted with no mark": 1.07,
    "endings differ": -1.01,
    "cases differ": -0.6,
    "words": 0.53,
}
WITH_ENCODER = {
    "paired": 0.03,
    "omitted": 1.06,
    "extra sentences": -1.12,
    "extra on both sides": 0.59,
    "length misfit": -0.45,
    "paired length": 0.6,
    "omitted length": -1.05,
    "joined after a colon": 0.94,
    "joined after no mark": -0.95,
    "omitted with no mark": 1.1,
    "endings differ": -0.58,
    "cases differ": -0.68,
    "words": 0.15,
    "meanings": 0.44,
}
