"""What a society has reached, as a run."""

import operator
from dataclasses import replace

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.board import View
from somagent.blackboard.store import Handle
from somagent.corpus.columns import Floats, Ints
from somagent.corpus.languages import in_full
from somagent.corpus.reading import Reader
from somagent.runs.run import Run, summarise
from somagent.runs.slips import find_slip
from somagent.runtime.member import Timing, resources_of
from somagent.runtime.scheduler import Society


def as_run(society: Society, reader: Reader, notices: list[str]) -> Run:
    """The run of a society that has finished. Its notices are `notices`, then those that the
    agents have added since, and then those about the corpus as a whole."""
    config, reports = society.config, society.runtime.reports()
    shards = list(society.workers.on_shards(_by_pair, society.board.views()))
    link_counts, scores, lengths = zip(*shards, strict=True) if shards else ((), (), ())
    from_agents = (notice for report in reports.values() for notice in report.notices)
    notices = list(dict.fromkeys([*notices, *from_agents, *reader.notices()]))
    if scores:
        notices += _slip_notices(np.concatenate(scores), np.concatenate(lengths), reader.unit)
    *shard_starts, pairs = np.cumsum([0, *map(len, link_counts)]).tolist()
    resources = resources_of(reports) | reader.resources
    summary = replace(
        summarise(config, society.situation.languages, resources, notices),
        regions=(in_full(reader.languages[0]), in_full(reader.languages[1])),
        identified=reader.identified,
        tokenized=reader.tokenized,
        segment_words=reader.segment_words,
        from_conllu=reader.from_conllu,
        from_model=society.situation.from_model,
        pairs=pairs,
        links=sum(int(counts.sum()) for counts in link_counts),
        unaligned=sum(int((counts == 0).sum()) for counts in link_counts),
        skipped=tuple(sorted(reader.skipped)),
        shard_starts=tuple(shard_starts),
    )
    timings = sorted(timing for report in reports.values() for timing in report.timings)
    timings_csv = "".join(",".join(map(str, row)) + "\n" for row in [Timing._fields, *timings])
    memories = {
        agent: Handle(report.memory)
        for agent, report in reports.items()
        if report.memory is not None
    }
    return Run(summary, config.yaml, society.board, society.trace, memories, timings_csv)


def _by_pair(view: View) -> tuple[Ints, Floats, Ints]:
    """Each pair's number of links, its score, and its lengths."""
    return np.diff(view[topics.LINKS].above(None)[0].starts), _telling_scores(view), _lengths(view)


def _telling_scores(view: View) -> Floats:
    """Each pair's score, with NaN for a pair that has an empty side or is left untranslated."""
    source, target = view.text.sides
    differs = np.fromiter(
        map(operator.ne, source.text, target.text, strict=True), np.bool_, len(view.text)
    )
    telling = differs & (source.lengths > 0) & (target.lengths > 0)
    return np.where(telling, view[topics.LINKS].scores, np.nan)


def _lengths(view: View) -> Ints:
    """The characters of each pair's two sides, in the shape (pairs, 2)."""
    return np.array([list(map(len, side.text)) for side in view.text.sides], np.int32).T


def _slip_notices(scores: Floats, lengths: Ints, unit: str) -> list[str]:
    if not (slip := find_slip(scores, lengths)):
        return []
    if slip.first == 0:
        return [
            f"The two sides do not look parallel: pair scores average {slip.low:.2f}. Check that "
            f"they match from the first {unit}s on, or pair them anew with `somagent sentences`."
        ]
    until = f"until {unit} {slip.end + 1}" if slip.end else "to the end"
    return [
        f"The two sides seem to slip apart at {unit} {slip.first + 1}: pair scores fall from "
        f"{slip.usual:.2f} to {slip.low:.2f}, and stay low {until}. Look there for a sentence that "
        "one side lacks, or pair them anew with `somagent sentences`."
    ]
