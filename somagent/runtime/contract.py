"""What an agent may declare, post and learn. It is checked at once, while the cause is known."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from somagent.agents.base import AnyAgent, Behaviour
from somagent.blackboard.board import View
from somagent.blackboard.message import Post
from somagent.blackboard.topics import Topic
from somagent.corpus import column_files, columns
from somagent.corpus.columns import Columns
from somagent.corpus.evidence import Evidence
from somagent.corpus.findings import Tags
from somagent.corpus.plain import PerPair, as_record
from somagent.corpus.text import Bitext
from somagent.corpus.trees import Parse
from somagent.runtime.mistakes import ContractError, blaming, user_defines, users_classes


def declared_behaviours(name: str, agent: AnyAgent) -> list[Behaviour]:
    """An agent's behaviours. If none waits for the `study` that a user wrote, all of them do."""
    with blaming(name, type(agent), agent.behaviours):
        if not isinstance(given := agent.behaviours(), Iterable):
            raise ContractError("it must `yield` each of its behaviours.")
        behaviours = list(given)
        if not all(isinstance(behaviour, Behaviour) for behaviour in behaviours):
            raise ContractError("it must yield only `Behaviour(self.method, posts=…)`.")
        for repeated, count in Counter(behaviour.name for behaviour in behaviours).items():
            if count > 1:
                raise ContractError(f"two behaviours are called '{repeated}'. Give each a method.")
    if user_defines(type(agent), "study") and not any(b.studies for b in behaviours):
        return [replace(behaviour, studies=True) for behaviour in behaviours]
    return behaviours


def posts_of(
    name: str, agent_class: type[AnyAgent], behaviour: Behaviour, view: View
) -> list[Post]:
    """Let a behaviour act, and return its posts as they go on the board."""
    posts: list[Post] = []
    with blaming(name, agent_class, behaviour.act):
        given = behaviour.act(view)
        if isinstance(given, Post) or not isinstance(given, Iterable):
            raise ContractError("a behaviour must `yield` each of its posts.")
        for post in given:
            try:
                posts.append(_checked(post, posts, agent_class, behaviour, view.text))
            except ContractError as error:
                # A generator is still at the `yield` that gave the post.
                error.line = getattr(getattr(given, "gi_frame", None), "f_lineno", None)
                raise
    return posts


def _checked(
    post: Any,
    earlier: Sequence[Post],
    agent_class: type[AnyAgent],
    behaviour: Behaviour,
    text: Bitext,
) -> Post:
    if not (isinstance(post, tuple) and len(post) == 2 and isinstance(post[0], Topic)):
        raise ContractError("a behaviour must yield `Post(topic, payload)`.")
    topic, payload = post
    if topic not in behaviour.posts:
        raise ContractError(f"it posted on '{topic.name}', which is not among its `posts`.")
    if any(topic == other.topic for other in earlier):
        raise ContractError(
            f"it posted twice on '{topic.name}', and readers would see only the second post. "
            "Make them one post, or use two behaviours."
        )
    if topic.payload is PerPair and isinstance(payload, list | tuple):
        payload = _storing(PerPair.of, payload)
    if not isinstance(payload, topic.payload):
        wanted = "a list with a value a pair" if topic.payload is PerPair else None
        raise ContractError(
            f"it must post {wanted or topic.payload.__name__} on '{topic.name}', "
            f"not {type(payload).__name__}."
        )
    if fault := _fault(payload, text):
        raise ContractError(f"it posted on '{topic.name}' with {fault}.")
    if not columns.is_shipped(type(payload)):
        _storing(column_files.to_bytes, payload)
    if isinstance(payload, Evidence):
        payload = replace(payload, kind=agent_class.evidence_kind, vote=agent_class.vote)
    return Post(topic, payload)


def _fault(payload: Columns, text: Bitext) -> str | None:
    """What makes a payload unfit for its shard. Kernels check no bounds."""
    if isinstance(payload, Tags):
        per_token = [labels.ids if labels else None for labels in payload.sides]
    elif isinstance(payload, Parse):
        per_token = [trees.head if trees else None for trees in payload.sides]
    else:
        check = getattr(payload, "fault", None)
        return check(text) if callable(check) else None
    for side, values in zip(text.sides, per_token, strict=True):
        if values is not None and len(values) != side.size:
            return "another number of tokens than the text has"
    return None


def storable_memory(agent: AnyAgent, learned: object) -> Columns | None:
    """The record of what a lesson returned.

    A user's agent may change its `memory` in place and return nothing.
    """
    if not users_classes(type(agent)):
        return as_record(learned)
    record: Columns | None = _storing(as_record, agent.memory if learned is None else learned)
    if record is not None and not columns.is_shipped(type(record)):
        _storing(column_files.to_bytes, record)
    return record


def _storing(store: Callable[[Any], Any], value: object) -> Any:
    """Encode a value now, so that one which cannot be stored is not found out at the run's end."""
    try:
        return store(value)
    except TypeError as error:
        raise ContractError(str(error)) from None
