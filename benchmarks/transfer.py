"""Transfer rules on the English-Japanese MRS test suite."""

import statistics

from benchmarks import data
from somagent.corpus.formats import mrs
from somagent.society.rules import apply_rules, learn_rules

NOT_TRANSLATIONS = {"201", "221", "531", "551", "621", "631", "641", "791", "971"}


def place_of_reference(results, reference) -> int:
    """Counted from 1; zero if it is not among the results."""
    return next((n for n, result in enumerate(results, 1) if mrs.isomorphic(result, reference)), 0)


def main() -> None:
    folder = data.arguments(__doc__).parse_args().data / "mrs"
    source, target = (mrs.read(folder / f"{language}.mrs.tsv") for language in ("en", "ja"))
    items = [key for key in source if key in target and key not in NOT_TRANSLATIONS]
    learned = learn_rules(source, target)
    closed = list(
        apply_rules(learned.rules, {k: source[k] for k in items if k in learned.contributed})
    )
    places = [place_of_reference(item.results, target[item.id]) for item in closed]
    data.row("Pairs that contribute rules", [f"{len(closed)} of {len(items)}"])
    data.row(
        "Of those, the reference is among the first five", [str(sum(0 < p <= 5 for p in places))]
    )
    data.row("Of those, the reference is first", [str(places.count(1))])
    data.row(
        "Mean number of results, of at most ten", [statistics.mean(len(i.results) for i in closed)]
    )

    left_out: dict[str, list[int]] = {"source predicates": [], "predicates of both sides": []}
    for key in items:
        others = {
            other: graph for other, graph in source.items() if other != key and other in target
        }
        familiar = [
            {node.name for node in side[key].nodes}
            <= {n.name for other in others for n in side[other].nodes}
            for side in (source, target)
        ]
        if familiar[0]:
            [item] = apply_rules(learn_rules(others, target).rules, {key: source[key]})
            for places in list(left_out.values())[: 1 + familiar[1]]:
                places.append(place_of_reference(item.results, target[key]))
    for seen, places in left_out.items():
        five = sum(0 < place <= 5 for place in places)
        found = f"{five} of {len(places)} among the first five, {places.count(1)} first"
        data.row(f"Left out in turn, {seen} seen elsewhere", [found])


if __name__ == "__main__":
    main()
