"""Which agents a link is credited to: those that raised its confidence."""

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.corpus.columns import Ints


def agents_of_links(view: View, rows: slice) -> list[tuple[str, ...]]:
    """List the agents of each of the shard's final links in `rows`."""
    teams, team_of_link = credit_of_links(view, rows)
    return [teams[team] for team in team_of_link.tolist()]


def credit_of_links(view: View, rows: slice) -> tuple[list[tuple[str, ...]], Ints]:
    """Return the distinct teams of agents among the links in `rows`, and each link's team."""
    verdict, nobody = view[topics.LINKS], tuple[str, ...]()
    if effects := view.get(topics.EFFECTS):
        agents, masks = effects.agents, effects.raised[effects.cells.find(verdict.links)[rows]]
    elif verdict.votes is not None:
        # A run of format 1 recorded who supported a link, and credited the rest to the Arbiter.
        agents, masks, nobody = verdict.voters, verdict.votes[verdict.accepted][rows], ("arbiter",)
    else:
        return [nobody], np.zeros(len(verdict.links.i[rows]), np.intp)
    distinct, team_of_link = np.unique(masks, return_inverse=True)
    teams = [
        tuple(agent for bit, agent in enumerate(agents) if mask >> bit & 1) or nobody
        for mask in distinct.tolist()
    ]
    return teams, team_of_link
