"""Downloading a model's file from the hub, with progress. The hub's client is imported late."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

Progress = Callable[[str, int, int], None]  # It takes a step, the work done, and the work in all.
_MEGABYTE = 1_000_000
_progress: ContextVar[Progress | None] = ContextVar("download progress", default=None)


@contextmanager
def reported_to(progress: Progress) -> Iterator[None]:
    """Report downloads to `progress`. The hub's own bar would garble the command line's."""
    token = _progress.set(progress)
    try:
        yield
    finally:
        _progress.reset(token)


def download(name: str, revision: str | None, file: str) -> Path | None:
    """Put one of a model's files in the hub's cache. Return None if the model has no such file."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError

    # Without a network this question fails at once, where a download would retry for long.
    megabytes = 0
    with suppress(RemoteEntryNotFoundError):  # The download records in the cache what is absent.
        url = hf_hub_url(name, file, revision=revision)
        size = get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT).size
        megabytes = (size or 0) // _MEGABYTE
    bar = None
    if progress := _progress.get():
        bar = _bar_class(partial(progress, f"downloading {file} ({megabytes} MB)"), megabytes)
    try:
        return Path(hf_hub_download(name, file, revision=revision, tqdm_class=bar))
    except RemoteEntryNotFoundError:
        return None


def _bar_class(report: Callable[[int, int], None], megabytes: int) -> Any:
    """Return a kind of tqdm bar that draws nothing, and reports the megabytes that have come."""
    from tqdm import tqdm

    class ReportingBar(tqdm):  # type: ignore[misc]
        most_bytes = 0  # A download may have two bars, for the bytes received and those written.

        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings | {"file": io.StringIO()})

        def display(self, *_: Any, **__: Any) -> None:
            ReportingBar.most_bytes = max(ReportingBar.most_bytes, self.n)
            if megabytes:
                report(min(int(ReportingBar.most_bytes // _MEGABYTE), megabytes), megabytes)

    return ReportingBar
