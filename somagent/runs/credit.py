"""Which agents a link is credited to: those that raised its confidence."""

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View


def agents_of_links(view: View, rows: slice) -> list[tuple[str, ...]]:
    """The agents of each of the shard's final links in `rows`."""
    verdict, nobody = view[topics.LINKS], tuple[str, ...]()
    if effects := view.get(topics.EFFECTS):
        agents, masks = effects.agents, effects.raised[effects.cells.find(verdict.links)[rows]]
    elif verdict.votes is not None:
        # A run of format 1 recorded who supported a link, and credited the rest to the Arbiter.
        agents, masks, nobody = verdict.voters, verdict.votes[verdict.accepted][rows], ("arbiter",)
    else:
        return [nobody] * len(verdict.links.i[rows])
    names = {
        mask: tuple(agent for bit, agent in enumerate(agents) if mask >> bit & 1) or nobody
        for mask in np.unique(masks).tolist()
    }
    return [names[mask] for mask in masks.tolist()]
