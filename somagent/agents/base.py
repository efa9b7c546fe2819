"""What an agent is. It is written once, against the blackboard, and knows no runtime."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from pydantic import BaseModel, ConfigDict

from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.blackboard.topics import Topic
from somagent.corpus.columns import Columns
from somagent.corpus.languages import Languages
from somagent.corpus.text import Bitext
from somagent.methods.kernels.split_tally import Divisible, Summing


class Settings(BaseModel):
    """An agent's section of the YAML. Subclasses add fields with defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


Topics = tuple[Topic[Columns], ...]
TOPIC_FIELDS = ("posts", "needs", "reads", "after", "answers")  # These are fields of `Behaviour`.


@dataclass(frozen=True)
class Situation:
    """What every agent knows of a run. Pairs are (source, target)."""

    languages: Languages
    given_trees: tuple[bool, bool]
    tokens: int  # in the corpus, both sides
    seed: int
    workers: int
    shard_size: int
    frozen: bool  # the memories come from a saved run, and nothing is learned
    resources: Mapping[str, str] | None = None  # those that the saved run was made with
    learning: bool = False  # the memories come from a saved run, and this corpus is added to them

    @property
    def from_model(self) -> bool:
        """Whether the memories come from a saved run."""
        return self.frozen or self.learning


class Corpus(Protocol):
    """All the shards, as an agent sees them when it learns."""

    def map[Result](
        self, work: Callable[[View], Result], most: int | None = None
    ) -> Iterator[Result]:
        """Do `work` on all shards, or on enough for `most` pairs. Results keep their order."""

    def reduce[Counted: Divisible, Result](
        self,
        count: Callable[[View], Counted],
        add_up: Summing[Counted, Result],
        most: int | None = None,
        earlier: Sequence[Counted] = (),
    ) -> list[Result]:
        """Count in the shards as `map` does, and add the counts up in order, after the `earlier`.

        A cluster splits the counts into shares, so that they are added up on many workers. There
        is a result for each share.
        """

    def step[Result](self, learn: Callable[[], Result]) -> Result:
        """The result of one long step of a lesson, which a resumed run need not repeat."""


@dataclass(frozen=True)
class Behaviour:
    """One thing that an agent does, to one shard at a time.

    It acts once its `needs` are on the board, and again whenever a topic that it needs or reads
    changes. The text is always there. `act` must depend only on its view and the agent's memory.
    """

    act: Callable[[View], Iterable[Post]]
    posts: Topics
    needs: Topics = ()
    reads: Topics = ()
    # It waits while another behaviour that posts one of these has yet to act.
    after: Topics = ()
    # It acts once for each new message on these topics, and at no other time.
    answers: Topics = ()
    # It waits until no other behaviour has anything left to do.
    patient: bool = False
    # It sees every message on its topics, and not only the latest of each sender.
    recalls: bool = False
    # The agent's `study` comes before its first turn.
    studies: bool = False
    # `revise` does not change what it says, so later conversations reuse its posts.
    lasting: bool = False
    # It uses neither memory nor seed, so the runs of a sweep share its posts.
    shareable: bool = False
    # It only enriches the output, so it acts in a run's last conversation alone.
    closing: bool = False
    # It speaks under its own name, as `agent.behaviour`.
    subagent: bool = False
    # It posts exactly one message, which nobody answers, so it need not act until that is read.
    deferred: bool = False

    def __post_init__(self) -> None:
        if not (callable(self.act) and hasattr(self.act, "__name__")):
            raise TypeError("a behaviour takes a method, as in Behaviour(self.look_up, …).")
        for key in TOPIC_FIELDS:
            if (given := getattr(self, key)) == ():
                continue
            named = (given,) if isinstance(given, Topic | str) else tuple(given)
            if not all(isinstance(topic, Topic) for topic in named):
                raise TypeError(f"`{key}` takes topics, as in {key}=(PRIORS,), and not {given!r}.")
            object.__setattr__(self, key, named)

    @property
    def name(self) -> str:
        return self.act.__name__


class Agent[SettingsType: Settings, Memory](ABC):
    """A member of a society. All that it learns is in `memory`, which is saved with the run.

    A memory is a `Columns` record, or a plain Python value such as a dict.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    # The Arbiter's weights know its evidence by this name, and commands find the agent by it.
    # The default is its name in the society.
    evidence_kind: ClassVar[str | None] = None
    # The weight of its vote, unless the Arbiter's `votes` give another.
    vote: ClassVar[float] = 1.0
    # Its `study` and `revise` add to `earlier`. Otherwise it keeps a saved model's memory as it is.
    incremental: ClassVar[bool] = False
    # A society with this agent holds at least so many lessons.
    least_lessons: ClassVar[int] = 0

    def __init__(self, settings: SettingsType, situation: Situation) -> None:
        self.settings, self.situation = settings, situation
        self.memory: Memory | None = None
        self.earlier: Memory | None = None  # the memory of the saved model that this run adds to
        self.notices: list[str] = []  # for the user
        self.resources: dict[str, str] = {}  # pipelines and models used, for the signature

    @abstractmethod
    def behaviours(self) -> Iterable[Behaviour]: ...

    def work_ahead(self, text: Bitext, idle_cores: int) -> None:
        """Begin in the background what escalations will ask for. This must change no result.

        It may be called before the first round, if the corpus is one shard and all of it will be
        escalated.
        """

    def study(self, corpus: Corpus) -> Memory | None:
        """Learn from the board as it is before the agent's first turn. Returns the new memory."""
        return self.memory

    def revise(self, corpus: Corpus) -> Memory | None:
        """Learn from a finished conversation. Returns the new memory."""
        return self.memory

    def close(self) -> None:
        """Release processes and the like at the end of a run."""


AnyAgent = Agent[Any, Any]
