"""What helps in writing a society file: a JSON Schema for editors, and a template."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from somagent.runtime.config import SHIPPED_AGENTS, Outline, load_society, shipped, shipped_class

SCHEMA_FILE = "somagent-society.schema.json"
_SWITCH = {"type": ["boolean", "null"]}


def schema_text() -> str:
    schema = Outline.model_json_schema()
    del schema["required"]  # a file may inherit anything
    own = {"type": "object", "properties": {"class": {"type": "string"}}, "required": ["class"]}
    agents = {
        name: {"anyOf": [shipped_class(name).settings_type.model_json_schema(), _SWITCH, own]}
        for name in SHIPPED_AGENTS
    }
    schema["properties"]["agents"] |= {
        "properties": agents,
        "additionalProperties": {"anyOf": [own, {"const": False}]},
    }
    whole = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "SOMAgent society",
    }
    return json.dumps(whole, indent=2) + "\n"


def write_template(file: Path, extends: str) -> None:
    config = load_society(extends)
    base = extends if extends.lower() in shipped() else os.path.relpath(extends, file.parent)
    lines = [f"# yaml-language-server: $schema={SCHEMA_FILE}", f"extends: {json.dumps(base)}"]
    lines += _commented(config.outline, "", ("name", "extends", "agents", "xmpp"))
    lines += ["", "agents:  # `false` leaves an agent out"]
    for name, agent_config in config.agents.items():
        lines += [f"  {name}:", *_commented(agent_config.settings, "    ")]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.with_name(SCHEMA_FILE).write_text(schema_text(), encoding="utf-8")
    file.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _commented(settings: BaseModel, indent: str, hidden: tuple[str, ...] = ()) -> Iterator[str]:
    for key, value in settings.model_dump(mode="json", exclude=set(hidden)).items():
        meaning = type(settings).model_fields[key].description
        yield f"{indent}# {key}: {json.dumps(value)}" + (f"  # {meaning}" if meaning else "")
