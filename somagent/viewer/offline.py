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
_OPENING = b"<!doctype html>\n<!-- SOMAgent -->"


def to_json(value: Any) -> bytes:
    """With no `<`, so that text such as `</script>` cannot end the element that holds it."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).replace(b"<", b"\\u003c")


def page(answers: dict[str, Any] | None = None) -> bytes:
    """Its policy lets nothing run but its own script, and load nothing from elsewhere."""
    script, style = (
        b"\n".join((_PARTS / name).read_bytes() for name in _SCRIPTS),
        (_PARTS / "style.css").read_bytes(),
    )
    # A browser hashes them with its own line ends.
    script, style = (part.replace(b"\r\n", b"\n") for part in (script, style))
    script_hash, style_hash = (
        base64.b64encode(hashlib.sha256(p).digest()) for p in (script, style)
    )
    policy = (
        b"default-src 'none'; connect-src 'self'; img-src data:; "
        b"script-src 'sha256-%b'; style-src 'sha256-%b'"
    )
    parts = policy % (script_hash, style_hash), style, to_json(answers), script
    return (_PARTS / "index.html").read_bytes() % parts


def export(catalogue: Catalogue, pairs: Iterable[int], path: Path, *, force: bool = False) -> None:
    """The file holds the chosen pairs, and no other text of the corpus."""
    pairs = list(pairs)
    answers = {
        "overview/": catalogue.overview() | {"exported": pairs},
        "agents/": catalogue.agents(),
    }
    answers |= {f"pair/{number}": catalogue.pair(str(number)) for number in pairs}
    with output.whole(path, output.Kind(opening=_OPENING), force=force) as new:
        new.write_bytes(page(answers))
