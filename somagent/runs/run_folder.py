"""A run on disk. docs/formats.md describes the folder."""

import operator
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import orjson
import zstandard

from somagent import output
from somagent.blackboard import trace
from somagent.blackboard.board import Board, View
from somagent.blackboard.message import Envelope
from somagent.blackboard.store import Handle
from somagent.corpus import column_files
from somagent.corpus.columns import with_tuples
from somagent.corpus.formats import fields
from somagent.corpus.text import Side
from somagent.runs import damage, enriched
from somagent.runs.run import SOCIETY_FILE, Run, Summary, pharaoh_lines
from somagent.runtime.workers import Workers, cores

Buffer = bytes | memoryview
FORMAT = 2  # Every earlier format still opens.
MANIFEST, LINKS = output.RUN_MANIFEST, "links.txt"
_TIMINGS, _TRACE, _MEMORY = "timings.csv", "trace", "memory"
_BY_LINE = (LINKS, "tokens.src", "tokens.tgt", "alignments.jsonl")  # These have a line a pair.
_ENVELOPES = f"{_TRACE}/{trace.ENVELOPES}"
KIND = output.Kind(
    (
        *(MANIFEST, SOCIETY_FILE, *_BY_LINE, _TIMINGS),
        *(_TRACE, _ENVELOPES, f"{_TRACE}/[0-9]*.npz", _MEMORY, f"{_MEMORY}/*.npz"),
    ),
    output.MANIFEST_OPENING,
)


def save(
    run: Run,
    path: Path,
    *,
    force: bool = False,
    workers: Workers | None = None,
    scratch: Path | None = None,
) -> Run:
    """Write the run's folder. In the run that is returned, what had spilled is read from there."""
    with output.whole(path, KIND, force=force, inputs=run.sources, scratch=scratch) as folder:
        (folder / _TRACE).mkdir()
        (folder / _MEMORY).mkdir()
        _write_memories_and_shards(run, folder, workers)
        trace.write_envelopes(folder / _TRACE, run.trace)
        (folder / SOCIETY_FILE).write_text(run.society_yaml, encoding="utf-8")
        (folder / _TIMINGS).write_text(run.timings, encoding="utf-8")
        manifest = {
            "format": FORMAT,
            "signature": run.summary.signature,
            **asdict(run.summary),
            "memories": list(run.memories),
            damage.EXTENTS: damage.extents(folder, _fixed_files(run.memories)),
        }
        (folder / MANIFEST).write_bytes(orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
    saved = path.absolute()
    held = run.board.messages
    stored = trace.stored_messages(saved / _TRACE, [envelope for envelope, _ in held])
    messages = (
        on_disk if message.handle.is_on_disk else message
        for message, on_disk in zip(held, stored, strict=True)
    )
    return replace(run, board=Board(messages), folder=saved)


def payload_path(folder: Path, envelope: Envelope) -> Path:
    """Return the file in a run's folder that holds the payload of a message."""
    return trace.payload_path(folder / _TRACE, envelope)


def _memory_file(agent: str) -> str:
    return f"{_MEMORY}/{agent}.npz"


def _fixed_files(agents_with_memory: Iterable[str]) -> list[str]:
    """List the files whose extent the manifest records. The timings differ from run to run."""
    return [SOCIETY_FILE, *_BY_LINE, _ENVELOPES, *map(_memory_file, agents_with_memory)]


def _write_memories_and_shards(run: Run, folder: Path, workers: Workers | None) -> None:
    with ExitStack() as stack:
        # Saving has its own threads, so that none is still writing when a failed save is deleted.
        threads = Workers(min(workers.count, cores()), workers.progress) if workers else Workers()
        stack.callback(threads.finish)
        files = [stack.enter_context((folder / name).open("wb")) for name in _BY_LINE]
        # A memory is a task like a shard, so that no thread waits for the largest one.
        tasks = [partial(_write_memory, run, folder, agent) for agent in run.memories]
        total = len(tasks) + len(run.board.shards)
        written: Iterable[list[Buffer]]
        if workers and not workers.is_local:
            written = chain(
                threads.quietly(operator.call, tasks), _fetch_shards(run, folder, workers)
            )
        else:
            shards = (partial(_write_shard, folder / _TRACE, view) for view in run.views())
            written = threads.quietly(operator.call, chain(tasks, shards))
        for chunks in threads.reporting("saving", written, total):
            for file, chunk in zip(files, chunks, strict=False):
                file.write(chunk)


def _write_memory(run: Run, folder: Path, agent: str) -> list[Buffer]:
    """Write an agent's memory, which adds nothing to the files that have a line a pair."""
    column_files.save_packed(run.learned[agent], folder / _memory_file(agent))
    return []


def _fetch_shards(run: Run, folder: Path, cluster: Workers) -> Iterator[list[Buffer]]:
    """Do what `_write_shard` does, with the files made by a cluster's workers."""
    for payload_files, compressed_chunks in cluster.on_shards(_shard_files, run.views()):
        for name, content in payload_files.items():
            (folder / _TRACE / name).write_bytes(content)
        yield list(map(zstandard.decompress, compressed_chunks))


def _shard_files(view: View) -> tuple[dict[str, bytes], list[bytes]]:
    """Return the files of a shard's messages by name, and its lines, compressed for the network."""
    with tempfile.TemporaryDirectory(prefix="somagent-") as scratch:
        chunks = _write_shard(Path(scratch), view)
        files = {path.name: path.read_bytes() for path in Path(scratch).iterdir()}
    return files, [zstandard.compress(chunk, level=1) for chunk in chunks]


def _write_shard(trace_folder: Path, view: View) -> list[Buffer]:
    """Write the shard's messages, and return its part of each file that has a line a pair."""
    trace.write_payloads(trace_folder, view)
    tokens = map(_token_lines, view.text.sides)
    return [pharaoh_lines(view), *tokens, enriched.json_lines(view).data]


def _token_lines(side: Side) -> bytes:
    tokens = fields.words(side.words.unspaced().names, side.words.ids)
    filled = side.lengths > 0
    begins, ends = np.zeros((2, len(filled)), np.intp)  # An empty sentence has an empty line.
    _, begins[filled], ends[filled] = fields.phrases(
        tokens, side.starts[:-1][filled], side.starts[1:][filled]
    )
    return fields.join([fields.Field(tokens.text, begins, ends)], ["\n"])


def opened(run: Run | str | Path, *, trust_code: bool = False) -> Run:
    """Return a run that is open already, or else open its folder."""
    if not isinstance(run, Run):
        return load(run, trust_code=trust_code)
    return replace(run, trust_code=True) if trust_code and not run.trust_code else run


def load(path: str | Path, *, trust_code: bool = False) -> Run:
    """Open a run folder. Its pairs are read as they are asked for.

    Code that the run names, such as an agent's class, is run only with `trust_code`.
    """
    folder = Path(path).absolute()
    telltales = (_ENVELOPES, "alignments.jsonl")
    with damage.manifest_of(path, "run", MANIFEST, telltales, "somagent align --out") as manifest:
        damage.check_format(path, manifest.pop("format"), FORMAT)
        del manifest["signature"]
        agents, extents = manifest.pop("memories"), manifest.pop(damage.EXTENTS, {})
        summary = Summary(**with_tuples(manifest))
        damage.check_files(folder, [*_fixed_files(agents), _TIMINGS], extents, summary.pairs > 0)
        envelopes, board = trace.read(folder / _TRACE, len(summary.shard_starts))
        return Run(
            summary=summary,
            society_yaml=(folder / SOCIETY_FILE).read_text("utf-8"),
            board=board,
            trace=envelopes,
            memories={agent: Handle(folder / _memory_file(agent)) for agent in agents},
            timings=(folder / _TIMINGS).read_text("utf-8"),
            folder=folder,
            trust_code=trust_code,
        )
