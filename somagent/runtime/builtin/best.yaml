description: The most accurate society, with the LaBSE encoder.
extends: contextual
agents:
  contextual:
    encoder: sentence-transformers/LaBSE
