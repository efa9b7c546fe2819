description: Adds a small multilingual encoder. Needs the `neural` extra.
extends: default
agents:
  contextual:
    precision: int8
