"""A run on disk. docs/formats.md describes the folder."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import orjson

from somagent import output
from somagent.blackboard import trace
from somagent.blackboard.board import Board, View
from somagent.blackboard.message import Message
from somagent.blackboard.store import Handle
from somagent.corpus import columns
from somagent.corpus.columns import with_tuples
from somagent.corpus.formats import pharaoh
from somagent.corpus.text import Side
from somagent.errors import RunError
from somagent.runs import enriched
from somagent.runs.run import Run, Summary, user_links
from somagent.runtime.workers import Workers, cores

FORMAT = 1
MANIFEST, SOCIETY, LINKS = "run.json", "society.yaml", "links.txt"
_BY_LINE = (LINKS, "tokens.src", "tokens.tgt", "alignments.jsonl")
KIND = output.Kind((MANIFEST, SOCIETY, *_BY_LINE, "timings.csv", "trace", "memory"))


def save(
    run: Run,
    path: Path,
    *,
    force: bool = False,
    workers: Workers | None = None,
    scratch: Path | None = None,
) -> Run:
    """Returns the run, with what had spilled to disk now read from its folder."""
    with output.whole(path, KIND, force=force, scratch=scratch) as folder, ExitStack() as stack:
        (folder / "trace").mkdir()
        (folder / "memory").mkdir()
        # Threads of its own, so that none is still writing when a failed save is swept away.
        workers = Workers(min(workers.count, cores()), workers.progress) if workers else Workers()
        stack.callback(workers.finish)
        files = [stack.enter_context((folder / name).open("wb")) for name in _BY_LINE]
        shards = range(len(run.board.shards))
        for chunks in workers.map("saving", partial(_write_shard, run, folder), shards):
            for file, chunk in zip(files, chunks, strict=True):
                file.write(chunk)
        trace.write_envelopes(folder / "trace", run.trace)
        for agent, memory in run.memories.items():
            columns.save(memory.get(), folder / "memory" / f"{agent}.npz")
        (folder / SOCIETY).write_text(run.society_yaml, encoding="utf-8")
        (folder / "timings.csv").write_text(run.timings, encoding="utf-8")
        manifest = {"format": FORMAT, "signature": run.summary.signature, **asdict(run.summary)}
        manifest["memories"] = list(run.memories)
        (folder / MANIFEST).write_bytes(orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
    messages = (
        Message(own, Handle(trace.payload_path(path.absolute() / "trace", own)))
        if isinstance(handle.held, Path)
        else Message(own, Handle(handle.held))
        for own, handle in run.board.messages
    )
    return replace(run, board=Board(messages))


def _write_shard(run: Run, folder: Path, shard: int) -> list[bytes]:
    """Writes the shard's messages, and returns its part of each file that has a line a pair."""
    view: View = run.board.view(shard)
    for message in run.board.shards[shard]:
        trace.write_payload(folder / "trace", message)
    dump = partial(orjson.dumps, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)
    tokens = ("".join(_token_lines(side)).encode() for side in view.text.sides)
    return [pharaoh.write(user_links(view)), *tokens, b"".join(map(dump, enriched.records(view)))]


def _token_lines(side: Side) -> Iterator[str]:
    return (" ".join(words) + "\n" for words in side.split(side.words.unspaced().tolist()))


def opened(run: Run | str | Path) -> Run:
    return run if isinstance(run, Run) else load(run)


def load(path: str | Path) -> Run:
    """Open a run folder. Its pairs are read as they are asked for."""
    folder = Path(path).absolute()
    if not (folder / MANIFEST).is_file():
        cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
        raise RunError(f"{path} is not a run: {cause}. Make one with `somagent align --out`.")
    try:
        manifest = orjson.loads((folder / MANIFEST).read_bytes())
        if (version := manifest.pop("format")) != FORMAT:
            raise RunError(f"{path} has the format {version}, not {FORMAT}. Upgrade SOMAgent.")
        del manifest["signature"]
        memories = {a: Handle(folder / "memory" / f"{a}.npz") for a in manifest.pop("memories")}
        summary = Summary(**with_tuples(manifest))
        envelopes, board = trace.read(folder / "trace")
        society, timings = ((folder / n).read_text("utf-8") for n in (SOCIETY, "timings.csv"))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise RunError(f"The run {path} is damaged ({error}). Copy it again, or realign.") from None
    return Run(summary, society, board, envelopes, memories, timings)
