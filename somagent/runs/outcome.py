"""What a society has reached, as a run."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from somagent.blackboard import topics
from somagent.blackboard.store import Handle
from somagent.corpus.columns import Floats, Ints
from somagent.corpus.languages import in_full
from somagent.corpus.reading import Reader
from somagent.runs.run import Run, summarise
from somagent.runs.slips import find_slip
from somagent.runtime.member import Timing, resources_of
from somagent.runtime.scheduler import Society


def _slip(scores: list[Floats], lengths: Sequence[Ints], unit: str) -> list[str]:
    if not (slip := scores and find_slip(np.concatenate(scores), np.concatenate(lengths))):
        return []
    if not slip.first:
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


def as_run(society: Society, reader: Reader, notices: list[str]) -> Run:
    config, reports = society.config, society.runtime.reports()
    counts, scores, lengths = [], [], []
    for view in map(society.board.view, range(len(society.board.shards))):
        verdict, (source, target) = view[topics.LINKS], (side.text for side in view.text.sides)
        counts.append(np.diff(verdict.links.starts))
        telling = [
            bool(a.strip() and b.strip()) and a != b for a, b in zip(source, target, strict=True)
        ]
        lengths.append(np.array([list(map(len, side)) for side in (source, target)], np.int32).T)
        scores.append(np.where(telling, verdict.scores, np.nan))
    notices = notices + _slip(scores, lengths, reader.unit)
    starts = np.cumsum([0, *map(len, counts)]).tolist()
    summary = replace(
        summarise(config, society.situation.languages, resources_of(reports), notices),
        regions=(in_full(reader.languages[0]), in_full(reader.languages[1])),
        tokenized=reader.tokenized,
        pairs=starts[-1],
        links=sum(int(links.sum()) for links in counts),
        unaligned=sum(int((links == 0).sum()) for links in counts),
        skipped=tuple(sorted(reader.skipped)),
        shard_starts=tuple(starts[:-1]),
    )
    timings = [
        Timing._fields,
        *sorted(timing for own in reports.values() for timing in own.timings),
    ]
    return Run(
        summary,
        config.yaml,
        society.board,
        society.trace,
        {name: Handle(own.memory) for name, own in reports.items() if own.memory is not None},
        "".join(",".join(map(str, row)) + "\n" for row in timings),
    )
