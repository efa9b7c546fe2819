"""`check` on real catalogues with seeded faults."""

import random
from collections import defaultdict

import numpy as np

import somagent
from benchmarks import data, review_data, spoiling

LANGUAGES = ("de", "fr", "it", "nl", "pl", "ru", "zh")
EACH_FAULT = 25  # A catalogue gets so many of each, if it has enough segments that can take them.
FAULTS = spoiling.CHECK_FAULTS


def flagged(clean, language: str, seed: int, shown: int) -> dict[str, list[bool]]:
    """Say, by fault, whether each segment has a finding."""
    catalogue = spoiling.Catalogue(clean, language)
    pairs, seeded = catalogue.seeded(
        FAULTS + spoiling.STALE_FAULTS, EACH_FAULT, random.Random(seed)
    )
    options = {"src_lang": "en", "tgt_lang": language, "workers": 1, "notify": lambda _: None}
    findings = somagent.check(pairs, terms=list(catalogue.listed.items()), **options).findings
    sources = {finding.source for finding in findings}
    results = defaultdict(list)
    for number, (source, _) in enumerate(pairs):
        results[seeded.get(number, ["untouched"])[0]].append(source in sources)
    spoiled = {pairs[number][0] for number in seeded}
    alarms = [finding for finding in findings if finding.source not in spoiled]
    for finding in random.Random(0).sample(alarms, min(shown, len(alarms))):
        print(language, *(" ".join(cell.split())[:150] for cell in finding[2:]), sep=" | ")
    return results


def main() -> None:
    parser = review_data.arguments(__doc__)
    parser.add_argument("--dev", action="store_true", help="on those that settings come from")
    parser.add_argument("--languages", nargs="+", default=LANGUAGES)
    parser.add_argument("--show", type=int, default=0, help="so many false alarms a language")
    options = parser.parse_args()
    projects = review_data.DEV_PROJECTS if options.dev else review_data.MEASURED_PROJECTS
    results = {}
    for seed, language in enumerate(options.languages):
        clean = spoiling.catalogues(options.catalogues, projects, language)
        results[f"{language} ({len(clean):,})"] = flagged(clean, language, seed, options.show)
    print("Target: find ≥ 85% of the seeded faults, and flag ≤ 3% of the untouched segments.")
    data.row("Flagged, %", [*results, "all"])
    for name, faults in (
        *((name, [name]) for name in FAULTS),
        ("all of those", FAULTS),
        *((name, [name]) for name in ("untouched", *spoiling.STALE_FAULTS)),
    ):
        groups = [[flag for fault in faults for flag in found[fault]] for found in results.values()]
        data.row(name, [100 * np.mean(group) for group in (*groups, np.concatenate(groups))])


if __name__ == "__main__":
    main()
