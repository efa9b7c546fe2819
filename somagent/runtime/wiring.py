"""Whether the topics that a society's agents declare fit together."""

from collections.abc import Iterable, Sequence
from itertools import chain

from somagent.agents.base import Behaviour, Topics
from somagent.blackboard import topics
from somagent.blackboard.topics import Topic
from somagent.corpus.columns import Columns
from somagent.errors import ConfigError, suggest
from somagent.runtime.config import load_society
from somagent.runtime.conversation import Behaviours, inputs

_SHIPPED_TOPICS = {t.name: t for t in vars(topics).values() if isinstance(t, Topic)}


def posted_topics(behaviours: Iterable[Behaviour]) -> set[Topic[Columns]]:
    """Return the topics that can appear on the board of a society with these behaviours."""
    from_corpus: set[Topic[Columns]] = {topics.TEXT, topics.TREEBANK, topics.EARLIER_PARSE}
    return from_corpus.union(*(behaviour.posts for behaviour in behaviours))


def useful_behaviours(declared: Behaviours, society: str) -> dict[str, list[Behaviour]]:
    """Return each agent's behaviours, less those that only ask questions which nobody reads."""
    _check_names(declared, society)
    _check_needs(declared, society)
    read = {topic for behaviour in chain(*declared.values()) for topic in inputs(behaviour)}

    def is_useful(behaviour: Behaviour) -> bool:
        return any(not topic.is_question or topic in read for topic in behaviour.posts)

    return {
        name: list(filter(is_useful, behaviours))
        for name, behaviours in declared.items()
        if behaviours
    }


def _check_names(declared: Behaviours, society: str) -> None:
    """Refuse two different topics of one name, since the board knows a topic by its name."""
    known = dict(_SHIPPED_TOPICS)
    for name, behaviours in declared.items():
        for topic in chain.from_iterable((*b.posts, *inputs(b)) for b in behaviours):
            other = known.setdefault(topic.name, topic)
            if other is not topic and other != topic:
                raise ConfigError(
                    f"In the society '{society}', the agent '{name}' has a topic '{topic.name}' "
                    "that differs from another of that name. Rename it, or use the other."
                )


def _check_needs(declared: Behaviours, society: str) -> None:
    """Refuse a society in which a topic is needed that nobody posts."""
    posted = posted_topics(chain(*declared.values()))
    needs = [
        (f"its agent '{name}'", topic)
        for name, behaviours in declared.items()
        for behaviour in behaviours
        for topic in behaviour.needs
    ]
    for who, topic in [*needs, ("a run", topics.LINKS)]:
        if topic not in posted:
            if example := _shipped_agent_that_posts((topic,)):
                advice = f"Add an agent that does, such as `{example}`."
            else:
                advice = suggest(topic.name, (other.name for other in posted))
            raise ConfigError(
                f"In the society '{society}', {who} needs the topic '{topic.name}', which no agent "
                f"posts. {advice}"
            )
    if posted.isdisjoint(topics.OPINIONS):
        example = _shipped_agent_that_posts((topics.POSTERIORS,))
        raise ConfigError(f"In the society '{society}', no agent proposes links. Add `{example}`.")


def _shipped_agent_that_posts(wanted: Topics) -> str | None:
    for name, agent in load_society("default").agents.items():
        if posts_any(agent.declared_behaviours(), wanted):
            return name
    return None


def posts_any(behaviours: Sequence[Behaviour], wanted: Topics) -> bool:
    return any(topic in wanted for behaviour in behaviours for topic in behaviour.posts)
