"""Where a run's index is kept.

A run folder never changes and may be read-only, so its index lies in the user's cache, under a hash
of the run's content. A copy of the run, or the run under another name, shares it.
"""

import os
import re
import shutil
import tempfile
import time
import weakref
from contextlib import suppress
from pathlib import Path

import platformdirs
import xxhash

from somagent.blackboard import topics
from somagent.errors import RunError
from somagent.runs import run_folder
from somagent.runs.run import Run
from somagent.version import __version__

_INDEX_FORMAT = 2  # Raise this when a part is filled in another way, so that it is built anew.
_INDEXED_TOPICS = (topics.TEXT, topics.PARSE, topics.LINKS, topics.SENSES, topics.CATENAE)
_KEY = re.compile(r"[0-9a-f]{32}")
_ORIGIN = "run-folder"  # This file has the path at which the run was last opened.
_PRIVATE = 0o700  # An index holds the corpus, so only its owner may read it.
_KEPT_SECONDS = 30 * 24 * 3600


def folder_for(run: Run) -> Path:
    """Return the folder for a run's index.

    If the run is not stored, or the cache cannot be written, the folder is a temporary one that
    lasts as long as the run object.
    """
    if run.folder:
        key = _content_key(run, run.folder)
        with suppress(OSError):
            return _cached_folder(key, run.folder)
    folder = tempfile.mkdtemp(prefix="somagent-index-")
    weakref.finalize(run, shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def make_private(folder: Path) -> None:
    """Make the folder of an index, unless it is there. The user may empty the cache at any time."""
    folder.mkdir(_PRIVATE, parents=True, exist_ok=True)


def _content_key(run: Run, folder: Path) -> str:
    """Hash the stored payloads that an index is made from, and the version that makes it."""
    key = xxhash.xxh3_128(f"{__version__} {_INDEX_FORMAT} {run.summary.shard_starts}".encode())
    indexed = {topic.name for topic in _INDEXED_TOPICS}
    for envelope, _ in run.board.messages:
        if envelope.topic in indexed:
            path = run_folder.payload_path(folder, envelope)
            try:
                key.update(path.read_bytes())
            except OSError as error:
                raise RunError(f"Cannot read {path}: {error.strerror}.") from None
    return key.hexdigest()


def _cached_folder(key: str, origin: Path) -> Path:
    cache = os.environ.get("SOMAGENT_CACHE") or platformdirs.user_cache_dir("somagent", False)
    indexes = Path(cache).absolute() / "index"
    make_private(folder := indexes / key)
    (folder / _ORIGIN).write_bytes(os.fsencode(origin))
    for other in indexes.iterdir():
        if other != folder and _KEY.fullmatch(other.name) and _is_abandoned(other, origin):
            shutil.rmtree(other, ignore_errors=True)
    return folder


def _is_abandoned(index: Path, opened: Path) -> bool:
    """Tell whether an index's run is gone, replaced by the `opened` one, or unused for a month."""
    try:
        origin = Path(os.fsdecode((index / _ORIGIN).read_bytes()))
        unused_seconds = time.time() - (index / _ORIGIN).stat().st_mtime
        return unused_seconds > _KEPT_SECONDS or origin == opened or not origin.exists()
    except OSError:
        return False
