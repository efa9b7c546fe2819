# The default society without the trained weights, whose training data is non-commercial.
extends: default
agents:
  arbiter:
    method: vote
