"""A society on a corpus with gold links, as a Mesa model. A step is a round or a lesson."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Self, cast

import mesa

from somagent.blackboard.message import Message
from somagent.corpus.evidence import Verdict
from somagent.corpus.formats import gold as gold_format
from somagent.corpus.formats.gold import GoldPair
from somagent.corpus.languages import Languages, language_pair
from somagent.corpus.links import Link
from somagent.corpus.reading import Reader, Segment
from somagent.corpus.shards import Shard
from somagent.errors import InputError
from somagent.experiments.metrics import score
from somagent.experiments.sweeps import measures
from somagent.experiments.sweeps.measures import DisputeCounts, OpenDisputes
from somagent.runtime import yaml_file
from somagent.runtime.config import SocietyConfig, load_society
from somagent.runtime.member import Shared
from somagent.runtime.mesa_runtime import MemberAgent, MesaRuntime
from somagent.runtime.scheduler import Society
from somagent.runtime.workers import Workers

CHANGES = "changes"  # This table of the DataCollector is filled when the run ends.
_CHANGE_COLUMNS = ["conversation", "round", "agent", "links_added", "links_dropped"]
_MODEL_MEASURES = (
    *("conversation", "round", "has_verdict", "aer", "aer_low", "aer_high"),
    *("disputes", "disputes_opened", "disputes_settled", "disputes_open"),
)


class MeasuredSociety(mesa.Model):  # type: ignore[misc]
    """Its agents are the society's, and its `datacollector` measures every step.

    It closes the society when that has finished. Use it in a `with` statement to stop earlier.
    """

    running: bool

    def __init__(
        self,
        config: SocietyConfig,
        shards: Iterable[Shard],
        gold: Sequence[GoldPair],
        languages: Languages,
        workers: Workers | None = None,
        shared: Shared | None = None,
    ) -> None:
        """The corpus must begin with the pairs of the `gold`."""
        super().__init__(rng=config.outline.seed)
        with ExitStack() as stack:
            workers = workers or stack.enter_context(Workers())
            runtime = partial(MesaRuntime, shared=shared, model=self)
            self.society = Society(config, shards, languages, workers, runtime=runtime)
            stack.enter_context(self.society)
            self._stack = stack.pop_all()
        self._gold = gold
        self._open_disputes = OpenDisputes()
        self._drafted: dict[int, list[list[Link]]] = {}  # By shard, the gold pairs' newest links.
        self._timings_seen: Counter[str] = Counter()
        self.aer: float | None = None  # That of the newest verdict, in per cent.
        self.aer_low: float | None = None
        self.aer_high: float | None = None
        self.datacollector = mesa.DataCollector(
            model_reporters={name: name for name in _MODEL_MEASURES},
            agent_reporters={
                "agent": "name",
                "messages": _messages,
                "objections": _objections,
                "seconds": _seconds,
            },
            tables={CHANGES: _CHANGE_COLUMNS},
        )
        self._measure(said=[])

    def step(self) -> None:
        """Play a round, or hold a lesson.

        The last step only finds that all is done, and is not measured.
        """
        if not self.running:
            return
        heard = len(self.society.trace)
        try:
            self.running = self.society.step()
        except BaseException:
            self.close()
            raise
        if self.running:
            self._measure([m for m in self.society.board.messages if m.envelope.id >= heard])
        else:
            self._tabulate_changes()
            self.close()

    def close(self) -> None:
        self.running = False
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _measure(self, said: Sequence[Message]) -> None:
        """Set the attributes that the DataCollector reads, from the messages of this step."""
        self.conversation = self.society.conversation.number
        self.round = self.society.conversation.round  # It is 0 after a lesson.
        if self.round == 0:
            self._drafted.clear()
        self.dispute_counts: DisputeCounts = self._open_disputes.follow(said)
        self.disputes = self.dispute_counts.asked
        self.disputes_opened = self.dispute_counts.opened
        self.disputes_settled = self.dispute_counts.settled
        self.disputes_open = len(self._open_disputes)
        # A subagent sends as `agent.behaviour`, and is counted with its agent.
        self.messages = Counter(envelope.agent for envelope, _ in said)
        self.seconds = {agent.name: self._seconds_since_last_step(agent) for agent in self.agents}
        self.has_verdict = self._score(m for m in said if m.envelope.topic in measures.VERDICTS)
        self.datacollector.collect(self)

    def _seconds_since_last_step(self, agent: MemberAgent) -> float:
        new = agent.member.timings[self._timings_seen[agent.name] :]
        self._timings_seen[agent.name] += len(new)
        return round(sum(timing.seconds for timing in new), 4)

    def _score(self, verdicts: Iterable[Message]) -> bool:
        """Update the AER, and tell whether there was a new verdict on the gold pairs to do so."""
        is_new = False
        for envelope, handle in verdicts:
            if (first := self.society.board.view(envelope.shard).text.first_pair) < len(self._gold):
                links, is_new = cast(Verdict, handle.get()).links, True
                gold_pairs = range(min(links.pairs, len(self._gold) - first))
                self._drafted[envelope.shard] = list(map(links.links, gold_pairs))
        drafted = [links for _, shard in sorted(self._drafted.items()) for links in shard]
        if not is_new or len(drafted) < len(self._gold):
            return False
        aer = score(self._gold, drafted).aer
        self.aer, self.aer_low, self.aer_high = (
            round(value, 3) for value in (aer.value, aer.low, aer.high)
        )
        return True

    def _tabulate_changes(self) -> None:
        board = self.society.board
        views = map(board.view, range(len(board.shards)))
        counts = Counter(change for view in views for change in measures.changes(view))
        for number, agent in sorted({(change.round, change.agent) for change in counts}):
            added, dropped = (counts[measures.Change(number, agent, way)] for way in (True, False))
            row = self.conversation, number, agent, added, dropped
            self.datacollector.add_table_row(CHANGES, dict(zip(_CHANGE_COLUMNS, row, strict=True)))


def _messages(agent: MemberAgent) -> int:
    return int(agent.model.messages[agent.name])


def _objections(agent: MemberAgent) -> int:
    return int(agent.model.dispute_counts.objections[agent.name])


def _seconds(agent: MemberAgent) -> float:
    return float(agent.model.seconds[agent.name])


class SocietyModel(MeasuredSociety):
    """A `MeasuredSociety` made from names and files, as `mesa.batch_run` gives them."""

    def __init__(
        self,
        gold: str | Path,
        text: str | Path | Sequence[str | Path] = (),
        society: str | Path = "fast",
        settings: Mapping[str, Any] | None = None,
        society_seed: int | None = None,
        src_lang: str | None = None,
        tgt_lang: str | None = None,
        rng: object = None,
    ) -> None:
        """`gold` and `text` are as in a sweep file, and `settings` go by their dotted paths.

        Mesa's `batch_run` sets `rng` itself, or `seed` if there is one. So the seed has another
        name here, and `rng` has no effect.
        """
        seed = {} if society_seed is None else {"seed": society_seed}
        config = load_society(society, yaml_file.nested({**(settings or {}), **seed}))
        files = [text] if isinstance(text, str | Path) else text
        gold_pairs, pairs = read_corpus(Path(gold), list(map(Path, files)))
        shards = Reader(tokenized=True).shards(pairs, config.outline.shard_size)
        super().__init__(config, shards, gold_pairs, language_pair(src_lang, tgt_lang))


def read_corpus(
    gold_file: Path, text: Sequence[Path]
) -> tuple[list[GoldPair], list[tuple[Segment, Segment]]]:
    """Return the gold, and a corpus of its pairs followed by those of the `text`."""
    gold = gold_format.read(gold_file)
    if not any(pair.text and pair.sure for pair in gold):
        raise InputError(f"{gold_file} needs source, target and links, between tabs.")
    pairs: list[tuple[Segment, Segment]] = [pair.text or ("", "") for pair in gold]
    if text:
        pairs += Reader().pairs(*text)
    return gold, pairs
