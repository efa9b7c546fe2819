description: Adds syntax, senses, catenae and transfer rules. Uses spaCy pipelines or CoNLL-U.
extends: fast
lessons: 2
agents:
  syntactic:
  semantic:
  catena:
  transfer:
