"""Transfer rules from a run: how well they translate new graphs, and samples of the list to label.

The targets are 80% right in each sample, and 15 seconds of CPU for learning from the news run.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import somagent
from benchmarks import data
from somagent.blackboard import topics
from somagent.corpus.graphs import INTRINSIC, LABEL, Graph
from somagent.methods.transfer.dependency_graphs import graphs
from somagent.society.rules import apply_rules, learn_rules_from_run, source_graphs

SAMPLE_SIZE = 50


def predicates(graph: Graph) -> Counter:
    return Counter(node.predicate for node in graph.nodes)


def edges(graph: Graph) -> Counter:
    """Count the graph's triples of a predicate, a role, and the predicate that fills it."""
    named = {node.get(INTRINSIC): node.predicate for node in graph.nodes}
    return Counter(
        (node.predicate, role, named[variable])
        for node in graph.nodes
        for role, variable in node.arguments
        if role not in (INTRINSIC, LABEL) and variable in named
    )


def f_score(parts, pairs: list[tuple[Graph, Graph]]) -> float:
    counted = [(parts(result), parts(reference)) for result, reference in pairs]
    shared = sum((found & wanted).total() for found, wanted in counted)
    return 200 * shared / sum(found.total() + wanted.total() for found, wanted in counted)


def translate(run: Path, new_run: Path) -> None:
    """Compare the best result for each pair of `new_run` with the graph of its translation."""
    references = [
        graph
        for view in somagent.load(new_run).views()
        for graph in graphs(view.text.target, view[topics.PARSE].target)
    ]
    items = apply_rules(learn_rules_from_run(run).rules, source_graphs(new_run), top=1)
    covered = [
        (item.results[0], reference)
        for item, reference in zip(items, references, strict=True)
        if item.results
    ]
    data.row("Graphs covered", [f"{len(covered)} of {len(references)}"])
    data.row("Of those, F-score of the predicates", [f_score(predicates, covered)])
    data.row("Of those, F-score of the edges", [f_score(edges, covered)])


def sample(folder: Path, seed: int) -> None:
    """Print rules from the list, and rules from the enriched output, drawn at random."""
    run, draw = somagent.load(folder), random.Random(seed)
    listed = learn_rules_from_run(run).contrasts
    for rule in draw.sample(listed, min(SAMPLE_SIZE, len(listed))):
        print("list", rule.kind, rule.source, rule.target, sep="\t")
    in_pairs = []
    for view in run.views():
        rules = view[topics.RULES]
        for pair in range(len(view.text)):
            for row in range(rules.starts[pair], rules.starts[pair + 1]):
                sides = zip(view.text.sides, rules.members(row), strict=True)
                in_pairs.append((rules.kind[row], *(side.phrase(pair, at) for side, at in sides)))
    for rule in draw.sample(in_pairs, min(SAMPLE_SIZE, len(in_pairs))):
        print("enriched", *rule, sep="\t")
    print(f"# {len(listed):,} rules in the list, and {len(in_pairs):,} in the enriched output")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a run with both sides parsed")
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--new", type=Path, help="a run of other text, whose graphs are translated")
    task.add_argument("--sample", type=int, metavar="SEED", help="print a sample to label")
    arguments = parser.parse_args()
    if arguments.new:
        translate(arguments.run, arguments.new)
    else:
        sample(arguments.run, arguments.sample)


if __name__ == "__main__":
    main()
