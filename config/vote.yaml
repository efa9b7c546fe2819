# The default society with a vote in place of the trained weights.
extends: default
agents:
  arbiter:
    method: vote
