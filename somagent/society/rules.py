"""The Transfer agent on its own: learning rules from MRS or from a run, and applying them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from somagent import output
from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.formats import mrs, tdl, word_lists
from somagent.corpus.graphs import Graph, RuleSet
from somagent.errors import InputError
from somagent.methods.kernels.tables import Table, total
from somagent.methods.transfer import contrasts, dependency_graphs
from somagent.methods.transfer.candidates import Links, Places, Sides, find_candidates
from somagent.methods.transfer.contrast_list import Contrast, ContrastList
from somagent.methods.transfer.graph_alignment import align_graphs
from somagent.methods.transfer.rule_application import Translator
from somagent.methods.transfer.rule_learning import Learner
from somagent.methods.transfer.run_learning import RunLearner
from somagent.methods.transfer.valency import Valency
from somagent.runs import run_folder
from somagent.runs.index.database import Part, Writer
from somagent.runs.index.lists import ListKind, ListWriter, Place
from somagent.runs.run import Run

Graphs = Mapping[str, Graph] | str | Path  # by id, or a file of id, sentence and SimpleMRS
Dictionary = Sequence[tuple[str, str]] | str | Path
RULES_FILE = output.Kind(opening=tdl.OPENING.encode())
_TRIED = 20  # covers, for each result wanted; many give the same graph
RULES = ListKind(
    "rules",
    "rules",
    "Contrastive rules",
    ("Kind", "Source", "Target", "Count", "Chances", "Examples"),
    searched=(1, 2),
    kind_column=0,
)


@dataclass(frozen=True)
class Learned:
    """Transfer rules, and what became of the pairs that they were learned from."""

    rules: RuleSet
    contributed: list[str]  # ids of the pairs that gave rules
    rejected: list[str]  # ids of those that gave none
    unpaired: list[str]  # ids that only one side has
    inputs: tuple[Path, ...] = ()  # the files that they were learned from
    contrasts: Sequence[Contrast] = ()  # a run's contrastive rules, best first

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the rules as TDL."""
        with (
            output.whole(Path(path), RULES_FILE, force=force, inputs=self.inputs) as new,
            new.open("w", encoding="utf-8") as file,
        ):
            file.writelines(tdl.write(self.rules))


@dataclass(frozen=True)
class Transferred:
    """What the rules make of one source graph."""

    id: str
    results: list[Graph]  # best first; `mrs.encode` gives SimpleMRS
    uncovered: list[str]  # predicates that no rule matches


def _graphs(graphs: Graphs) -> Mapping[str, Graph]:
    return mrs.read(Path(graphs)) if isinstance(graphs, str | Path) else graphs


def _entries(dictionary: Dictionary) -> Sequence[tuple[str, str]]:
    return (
        word_lists.read_pairs(Path(dictionary))
        if isinstance(dictionary, str | Path)
        else dictionary
    )


def _files(*given: object) -> tuple[Path, ...]:
    return tuple(Path(item).absolute() for item in given if isinstance(item, str | Path))


def learn_rules(
    source: Graphs,
    target: Graphs,
    *,
    partial: bool = False,
    dictionary: Dictionary = (),
    least_count: int = 1,
) -> Learned:
    """Learn rules from two sets of MRSs, which are joined on their ids."""
    files = _files(source, target, dictionary)
    source, target, entries = _graphs(source), _graphs(target), _entries(dictionary)
    ids = [key for key in source if key in target]
    if not ids:
        raise InputError("The two files have no id in common. Translations must have the same id.")
    pairs, learner = [(source[key], target[key]) for key in ids], Learner(partial)
    for key, pair, links in zip(ids, pairs, align_graphs(pairs, entries), strict=True):
        learner.learn(key, *pair, links)
    rules = learner.rules(least_count, entries)
    return Learned(
        rules, learner.contributed, learner.rejected, sorted(source.keys() ^ target.keys()), files
    )


def learn_rules_from_run(
    run: Run | str | Path,
    *,
    partial: bool = False,
    dictionary: Dictionary = (),
    least_count: int = 1,
) -> Learned:
    """Learn rules from the graphs of a run's trees, aligned by its links. Ids are pair numbers."""
    run, entries = run_folder.opened(run), _entries(dictionary)
    learner = RunLearner(_candidate_counts(run.views(), len(run)), partial=partial)
    for view in run.views():
        senses = view.get(topics.SENSES)
        learner.learn(view.text, *_linked_sides(view), senses.labels if senses else None)
    rules, listed = learner.rules(least_count, entries)
    files = _files(*run.inputs, dictionary)
    return Learned(rules, learner.contributed, learner.rejected, [], files, listed)


def _candidate_counts(views: Iterable[View], pairs: int) -> Table:
    """Count the candidates for contrastive rules in all shards of a run of so many pairs."""
    passage = contrasts.passage_length(pairs)
    counts = (contrasts.count_candidates(v.text, *_linked_sides(v), passage) for v in views)
    return total(counts, discount=1)


def _fill_index(writer: Writer) -> None:
    """Write the list of a run's contrastive rules, and the places where each holds."""
    counts = _candidate_counts(writer.views("counting candidate rules"), len(writer.run))
    gathered = ContrastList()
    for view in writer.views("finding the rules"):
        sides, links = _linked_sides(view)
        for instance in contrasts.instances(sides, links, counts):
            gathered.add(view.text, sides, instance)
    ranked = gathered.ranked()
    row_keys = {rule_key: number for number, rule_key in enumerate(ranked)}
    with ListWriter(writer) as lists:
        lists.add_rows(RULES, enumerate(rule.row for rule in ranked.values()))
        for view in writer.views("indexing the rules"):
            lists.add_places(RULES, sorted(set(_places(view, row_keys))))


PART = Part("rules", _fill_index)


def _places(view: View, row_keys: Mapping[int, int]) -> Iterator[Place]:
    """Give the places of a shard that count for the listed rules, with both ends of each slot."""
    text, (sides, links) = view.text, _linked_sides(view)
    listed = np.array(list(row_keys), np.uint64)
    for candidates in find_candidates(sides, links):
        rule_keys = candidates.rule.outcome
        for row in np.flatnonzero(np.isin(rule_keys, listed)).tolist():
            source, target = (
                _tokens_at(places, row, side)
                for places, side in zip(candidates.places, sides, strict=True)
            )
            yield Place(
                row_keys[int(rule_keys[row])],
                text.first_pair + int(text.source.sentence_of[source[0]]) + 1,
                tuple(text.source.position[source].tolist()),
                tuple(text.target.position[target].tolist()),
            )


def _tokens_at(places: Places, row: int, side: Valency) -> list[int]:
    place = contrasts.Place._make(int(column[row]) for column in places)
    return place.with_both_words(side).tokens(side)


def _linked_sides(view: View) -> tuple[Sides, Links]:
    parse = view.get(topics.PARSE)
    if not (parse and (trees := parse.both)):
        raise InputError(
            "Rules need both languages parsed: use `default` with pipelines, or CoNLL-U."
        )
    return (Valency.of(trees[0]), Valency.of(trees[1])), view[topics.LINKS].links.tokens(view.text)


def source_graphs(run: Run | str | Path) -> dict[str, Graph]:
    """Return the graphs of a run's source side, by pair number."""
    found: dict[str, Graph] = {}
    for view in run_folder.opened(run).views():
        if not ((parse := view.get(topics.PARSE)) and parse.source):
            raise InputError(
                "This run has no source trees: align with `default` and pipelines, or CoNLL-U."
            )
        derived = dependency_graphs.graphs(view.text.source, parse.source)
        found |= {str(n): graph for n, graph in enumerate(derived, view.text.first_pair + 1)}
    return found


def apply_rules(
    rules: RuleSet | str | Path, source: Graphs, top: int = 10
) -> Iterator[Transferred]:
    """Give up to `top` different target graphs for each source graph."""
    translator = Translator(rules if isinstance(rules, RuleSet) else tdl.read(Path(rules)))
    for key, graph in _graphs(source).items():
        results: list[Graph] = []
        for result in islice(translator.translate(graph), _TRIED * top):
            if not any(mrs.isomorphic(result, earlier) for earlier in results):
                results.append(result)
            if len(results) == top:
                break
        missing = [] if results else translator.uncovered(graph)
        yield Transferred(
            key,
            results,
            [f"{n.predicate}({n.constant})" if n.constant else n.predicate for n in missing],
        )
