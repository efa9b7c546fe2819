description: The most accurate society, with the LaBSE encoder. Needs the `neural` extra.
extends: contextual
agents:
  contextual:
    encoder: sentence-transformers/LaBSE
    layers: [5, 6, 7]
