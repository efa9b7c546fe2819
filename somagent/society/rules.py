"""The Transfer agent on its own: learning rules from MRS or from a run, and applying them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path

from somagent import output
from somagent.blackboard import topics
from somagent.corpus.formats import mrs, tdl, word_lists
from somagent.corpus.graphs import INTRINSIC, Graph, Node, Rule, RuleSet
from somagent.corpus.text import fold
from somagent.errors import InputError
from somagent.methods.transfer import dependency_graphs
from somagent.methods.transfer.graph_alignment import align_graphs, lemma
from somagent.methods.transfer.rule_application import Translator
from somagent.methods.transfer.rule_learning import Learner
from somagent.runs import run_folder
from somagent.runs.run import Run

Graphs = Mapping[str, Graph] | str | Path  # by id, or a file of id, sentence and SimpleMRS
Dictionary = Sequence[tuple[str, str]] | str | Path
RULES_FILE = output.Kind(opening=tdl.OPENING.encode())
_TRIED = 20  # covers, for each result wanted; many give the same graph
_CLASS_ROLES = ("ARG1", "ARG2")  # the arguments that can decide a verb's sense
_CLASS_SHARE = 0.8  # of an argument's occurrences, that must have one sense


@dataclass(frozen=True)
class Learned:
    """Transfer rules, and what became of the pairs that they were learned from."""

    rules: RuleSet
    contributed: list[str]  # ids of the pairs that gave rules
    rejected: list[str]  # for lack of a complete alignment
    unpaired: list[str]  # ids that only one side has
    inputs: tuple[Path, ...] = ()  # the files that they were learned from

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
    run, learner, classes = run_folder.opened(run), Learner(partial), _Classes()
    for view in run.views():
        parse, senses, text = view.get(topics.PARSE), view.get(topics.SENSES), view.text
        if not (parse and (trees := parse.both)):
            raise InputError(
                "Rules need both languages parsed: use `default` with pipelines, or CoNLL-U."
            )
        sides = map(dependency_graphs.graphs, text.sides, trees)
        for pair, (source, target) in enumerate(zip(*sides, strict=True)):
            links = dependency_graphs.node_links(
                source, target, view[topics.LINKS].links.links(pair)
            )
            learner.learn(str(text.first_pair + pair + 1), source.graph, target.graph, links)
            for node, position in zip(source.graph.nodes, source.tokens, strict=True):
                if (
                    senses
                    and position is not None
                    and (sense := senses.labels[text.source.starts[pair] + position])
                ):
                    classes.add(source.graph, node, sense)
    learner.counts.update(classes.rules(learner.counts))
    return Learned(
        learner.rules(least_count, _entries(dictionary)),
        learner.contributed,
        learner.rejected,
        [],
        _files(*run.inputs, dictionary),
    )


def source_graphs(run: Run | str | Path) -> dict[str, Graph]:
    """Return the graphs of a run's source side, by pair number."""
    found: dict[str, Graph] = {}
    for view in run_folder.opened(run).views():
        if not ((parse := view.get(topics.PARSE)) and parse.source):
            raise InputError(
                "This run has no source trees: align with `default` and pipelines, or CoNLL-U."
            )
        derived = dependency_graphs.graphs(view.text.source, parse.source)
        found |= {
            str(view.text.first_pair + n): sentence.graph for n, sentence in enumerate(derived, 1)
        }
    return found


class _Classes:
    """The Semantic agent's classes: the arguments with which its map reads a word in one sense."""

    def __init__(self) -> None:
        self._senses: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)

    def add(self, graph: Graph, node: Node, sense: str) -> None:
        for role in _CLASS_ROLES:
            for argument in graph.nodes:
                if argument.get(INTRINSIC) == node.get(role):
                    self._senses[node.predicate, role, argument.predicate][fold(sense)] += 1

    def rules(self, learned: Mapping[Rule, int]) -> Iterator[Rule]:
        """Give each lexical rule for a sense once more, with that sense's class as its context."""
        classes: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
        for (predicate, role, argument), senses in sorted(self._senses.items()):
            sense, seen = senses.most_common(1)[0]
            if seen > 1 and seen >= _CLASS_SHARE * senses.total():
                classes[predicate, role, sense].append(argument)
        for rule, seen in list(learned.items()):
            if len(rule.input.nodes) == len(rule.output.nodes) == 1:
                (node,), sense = rule.input.nodes, lemma(rule.output.nodes[0])
                for role in _CLASS_ROLES:
                    members = classes.get((node.predicate, role, sense), ())
                    variable = node.get(role)
                    if len(members) > 1 and variable:
                        context = Node("|".join(members), None, ((INTRINSIC, variable),))
                        yield from repeat(rule._replace(context=(context,)), seen)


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
