"""The page as one self-contained file, with or without answers built in."""

import base64
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson

from somagent import output
from somagent.viewer.catalogue import Catalogue

_PARTS = Path(__file__).with_name("page")
_SCRIPTS = ("dom.js", "diagrams.js", "pair.js", "conversation.js", "browse.js", "app.js")
_EXPORTED_PAGE = output.Kind(opening=b"<!doctype html>\n<!-- SOMAgent -->")


def to_json(value: Any) -> bytes:
    """Return JSON without any `<`, so that `</script>` in a text cannot end its element."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).replace(b"<", b"\\u003c")


def page(answers: dict[str, Any] | None = None) -> bytes:
    """Return the page. With `answers`, keyed as `question/query`, it needs no server.

    Its content security policy lets only its own script run, and nothing load from elsewhere.
    """
    script = b"\n".join(map(_read_part, _SCRIPTS))
    style = _read_part("style.css")
    policy = (
        b"default-src 'none'; connect-src 'self'; img-src data:; "
        b"script-src 'sha256-%b'; style-src 'sha256-%b'" % (_digest(script), _digest(style))
    )
    return _read_part("index.html") % (policy, style, to_json(answers), script)


def _read_part(name: str) -> bytes:
    """Read a file of the page with line feeds, which is how a browser hashes it."""
    return (_PARTS / name).read_bytes().replace(b"\r\n", b"\n")


def _digest(part: bytes) -> bytes:
    return base64.b64encode(hashlib.sha256(part).digest())


def export(catalogue: Catalogue, pairs: Iterable[int], path: Path, *, force: bool = False) -> None:
    """Write a page with the chosen pairs, counted from 1, and no other text of the corpus."""
    inputs = [*catalogue.run.inputs, catalogue.gold_path]
    output.check_free(path, _EXPORTED_PAGE, force=force, inputs=inputs)
    pairs = list(pairs)
    answers = {
        "overview/": catalogue.overview() | {"exported": pairs},
        "agents/": catalogue.agents(),
    }
    for number in pairs:
        answers[f"pair/{number}"] = catalogue.pair(str(number))
        for query in catalogue.weighed_cells(number):
            answers[f"cell/{query}"] = catalogue.cell(query)
    with output.whole(path, _EXPORTED_PAGE, force=force, inputs=inputs) as new:
        new.write_bytes(page(answers))
