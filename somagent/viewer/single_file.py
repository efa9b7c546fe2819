"""The page's markup, style and modules as one file, which loads nothing from elsewhere."""

import base64
import secrets
from pathlib import Path
from string import Template
from typing import Any

import orjson

_PARTS = Path(__file__).with_name("page")


def to_json(value: Any) -> bytes:
    """Return JSON without any `<`, so that `</script>` in a text cannot end its element."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).replace(b"<", b"\\u003c")


def page(answers: dict[str, Any] | None = None) -> bytes:
    """Return the page. With `answers`, keyed by the address of their question, it needs no server.

    Its content security policy admits only the style and the scripts that carry its nonce.
    """
    return (
        Template((_PARTS / "index.html").read_text("utf-8"))
        .substitute(
            nonce=secrets.token_hex(),
            style="".join(path.read_text("utf-8") for path in sorted(_PARTS.glob("styles/*.css"))),
            modules=to_json({"imports": dict(map(_module, sorted(_PARTS.rglob("*.js"))))}).decode(),
            answers=to_json(answers).decode(),
        )
        .encode()
    )


def _module(path: Path) -> tuple[str, str]:
    """Return the name by which a module is imported, and an address that holds its source."""
    name = path.relative_to(_PARTS).with_suffix("").as_posix()
    source = path.read_bytes() + f"//# sourceURL={name}.js".encode()  # Stack traces show this name.
    return name, f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(source).decode()}"
