"""The one exception family. The command line prints these without a traceback."""

import difflib
from collections.abc import Iterable


class SomagentError(Exception):
    """Something that the user can put right; the message says how."""


class InputError(SomagentError):
    """A corpus, gold or links file cannot be read."""


class ConfigError(SomagentError):
    """A society is invalid, or lacks something that it needs."""


class RunError(SomagentError):
    """A run folder cannot be written or opened."""


class UnknownKindError(RunError):
    """A stored record is sound, but the class that it is an instance of has not been imported."""


class AgentError(SomagentError):
    """An agent's process, or the server between the agents, has failed."""


def suggest(value: str, choices: Iterable[str], listed: int = 30) -> str:
    """Return the closing sentences of a message about an unknown name."""
    names = list(choices)
    close = difflib.get_close_matches(value.lower(), names, n=1)
    guess = f"Did you mean '{close[0]}'? " if close else ""
    more = ", …" if len(names) > listed else ""
    return f"{guess}Choices: {', '.join(sorted(names[:listed]))}{more}."
