description: Adds a small multilingual encoder.
extends: default
agents:
  contextual:
    precision: int8
