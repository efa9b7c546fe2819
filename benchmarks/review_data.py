"""The clean pairs on which `filter` and `check` are fitted and measured."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks import data
from benchmarks.spoiling import catalogues
from somagent.corpus.formats import gold
from somagent.methods.contextual.sentence_similarity import encode

# Catalogues are the PO or MO files in the unpacked wheels of these BSD or MIT projects.
FITTED_PROJECTS = ("django", "allauth", "cms", "oscar", "rest_framework")
DEV_PROJECTS = ("jupyterlab_language_pack_*",)
MEASURED_PROJECTS = ("wagtail", "sphinx")
Corpora = Iterator[tuple[str, tuple[str, str], data.Pairs]]  # name, languages, pairs
ENCODED = {}  # by sentence


def arguments(description: str | None):
    parser = data.arguments(description)
    parser.add_argument("catalogues", type=Path, help="the folder of unpacked wheels")
    return parser


def encode_once(sentences):
    """Encode each sentence once, however many trials have it."""
    if new := [sentence for sentence in dict.fromkeys(sentences) if sentence not in ENCODED]:
        ENCODED.update(zip(new, encode(new), strict=True))
    return [ENCODED[sentence] for sentence in sentences]


def _distinct(pairs) -> data.Pairs:
    """Keep each source and each target once, so that a shuffled pair is no translation."""
    by_source = {source.lower(): (source, target) for source, target in pairs}
    return list(
        {target.lower(): (source, target) for source, target in by_source.values()}.values()
    )


def _gold(path: Path) -> data.Pairs:
    return _distinct(pair.text for pair in gold.read(path))


def fitted_corpora(folder: Path, wheels: Path) -> Corpora:
    """Corpora whose licences allow commercial use."""
    for name in ("ges-dev.en-sv", "czenali.en-cs", "kftt-dev.ja-en", "alibi.fr-en"):
        yield name, tuple(name[-5:].split("-")), _gold(folder / "open-gold" / f"{name}.tsv.gz")
    for name in ("pivot-ult-glt.en-hi", "pivot-bsb-onav.en-ar"):
        yield name, tuple(name[-5:].split("-")), _gold(folder / "open-gold" / f"{name}.tsv.gz")
    for languages in (("en", "ru"), ("de", "pt")):
        yield "flores", languages, data.parallel(folder, "test-sets/flores", *languages)
    tatoeba = _distinct(data.parallel(folder, "text/tatoeba-large.de-en", "de", "en"))
    yield "tatoeba", ("de", "en"), random.Random(0).sample(tatoeba, 20_000)
    for language in ("es", "tr", "zh"):
        pairs = _distinct(catalogues(wheels, FITTED_PROJECTS, language))
        yield "catalogues", ("en", language), pairs[::-1]


def measured_corpora(folder: Path) -> Corpora:
    """The gold sets that people aligned, of which nothing was fitted on or tuned with."""
    for name in ("ja-en", "zh-en", "en-tr", "en-hi", "en-fr", "en-cs", "en-sv"):
        yield name, tuple(name.split("-")), _gold(folder / "gold" / f"{name}.tsv")
    for language in ("es", "hu", "ru"):
        yield f"XL-WA {language}", ("en", language), _gold(folder / "xl-wa" / language / "test.tsv")
