"""What helps in writing a society file: a JSON Schema for editors, and a template."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from somagent import output
from somagent.errors import ConfigError
from somagent.runtime.config import SHIPPED_AGENTS, Outline, load_society, shipped, shipped_class

SCHEMA_FILE = "somagent-society.schema.json"
_SCHEMA = output.Kind(opening=b'{\n  "$schema": ')
_SWITCH = {"type": ["boolean", "null"]}


def schema_text() -> str:
    """Return the JSON Schema of society files."""
    schema = Outline.model_json_schema()
    del schema["required"]  # A file may inherit anything.
    users_agent = {
        "type": "object",
        "properties": {"class": {"type": "string"}},
        "required": ["class"],
    }
    agents = {
        name: {
            "anyOf": [shipped_class(name).settings_type.model_json_schema(), _SWITCH, users_agent]
        }
        for name in SHIPPED_AGENTS
    }
    schema["properties"]["agents"] |= {
        "properties": agents,
        "additionalProperties": {"anyOf": [users_agent, {"const": False}]},
    }
    whole = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "SOMAgent society",
    }
    return json.dumps(whole, indent=2) + "\n"


def write_template(file: Path, extends: str) -> None:
    """Write a new society file with every setting as a comment, and the schema beside it."""
    if file.exists():
        raise ConfigError(f"{file} exists. Choose another name.")
    config = load_society(extends)
    base = extends if extends.lower() in shipped() else os.path.relpath(extends, file.parent)
    lines = [f"# yaml-language-server: $schema={SCHEMA_FILE}", f"extends: {json.dumps(base)}"]
    lines += _commented(config.outline, "", ("name", "extends", "agents", "xmpp"))
    lines += ["", "agents:  # `false` leaves an agent out"]
    for name, agent_config in config.agents.items():
        lines += [f"  {name}:", *_commented(agent_config.settings, "    ")]
    schema = schema_text().encode()
    with (
        output.whole(file, output.Kind(), force=False) as new_file,
        output.whole(file.with_name(SCHEMA_FILE), _SCHEMA, force=True) as new_schema,
    ):
        new_file.write_text("\n".join(lines) + "\n", encoding="utf-8")
        new_schema.write_bytes(schema)


def _commented(settings: BaseModel, indent: str, hidden: tuple[str, ...] = ()) -> Iterator[str]:
    for key, value in settings.model_dump(mode="json", exclude=set(hidden)).items():
        meaning = type(settings).model_fields[key].description
        yield f"{indent}# {key}: {json.dumps(value)}" + (f"  # {meaning}" if meaning else "")
