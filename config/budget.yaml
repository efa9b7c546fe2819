# The encoder reads a tenth of the pairs, and Lexical passes on what it learns from them.
extends: contextual
agents:
  arbiter:
    budget: 0.1
