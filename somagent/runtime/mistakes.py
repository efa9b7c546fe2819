"""Mistakes in a user's agent, reported by their place in the user's own file."""

import inspect
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import CodeType

from somagent.agents.base import Agent, AnyAgent
from somagent.corpus.columns import is_shipped
from somagent.errors import AgentError, ConfigError, RunError, SomagentError


class ContractError(ConfigError):
    """An agent has declared, posted or learned something that it may not."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line  # In the function at fault, if it is known.


def users_classes(agent_class: type[AnyAgent]) -> list[type[AnyAgent]]:
    """The class and its bases, as far as they are agents that the user wrote."""
    return [base for base in agent_class.mro() if issubclass(base, Agent) and not is_shipped(base)]


def user_defines(agent_class: type[AnyAgent], method: str) -> bool:
    return any(method in vars(base) for base in users_classes(agent_class))


@contextmanager
def blaming(name: str, agent_class: type[AnyAgent], function: object) -> Iterator[None]:
    """Report a failure of an agent's `function` with the agent, the file, the line and the cause.

    Any other exception in a shipped agent is a fault of SOMAgent's, and passes unchanged.
    """
    try:
        yield
    except MemoryError, RunError, AgentError:  # These are about the machine.
        raise
    except Exception as error:  # The user's code may raise anything.
        files = _users_files(agent_class)
        code: CodeType | None = getattr(function, "__code__", None)
        place = last_place_in(files, error)
        is_users_call = code is not None and code.co_filename in files
        is_contract = isinstance(error, ContractError)
        if not (place or is_contract or (is_users_call and not isinstance(error, OSError))):
            raise
        if not place and code:
            line = error.line if isinstance(error, ContractError) else None
            place = _place(code.co_filename, line or code.co_firstlineno, code.co_name)
        where = f" in {place}" if place else ""
        raise ConfigError(f"The agent '{name}' failed{where}: {cause_of(error)}") from error


def last_place_in(files: Collection[str], error: BaseException) -> str | None:
    """The last line of these files that ran before the error."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in files:
            return _place(frame.filename, frame.lineno, frame.name)
    return None


def cause_of(error: BaseException) -> str:
    if isinstance(error, SomagentError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _place(file: str, line: int | None, function: str) -> str:
    is_named = function.isidentifier()  # A module's body and a comprehension are not.
    return f"{file}, line {line} ({function})" if is_named else f"{file}, line {line}"


def _users_files(agent_class: type[AnyAgent]) -> set[str]:
    members = (member for base in users_classes(agent_class) for member in vars(base).values())
    return {member.__code__.co_filename for member in members if inspect.isfunction(member)}
