# López's experiment: SAMT from German to Spanish, with and without SOMAgent.
#   somagent experiment config/experiments/lopez.yaml --data DATA
description: SAMT with and without the society.
society: default
settings: {system: samt, rounds: 10, n_best: 1000}
pairs:
  de-es:
    train:
      - "text/news.{lang}.gz"
      - "text/europarl.de-es.{lang}.gz"
      - "text/tatoeba.de-es.{lang}.gz"
    tune: {file: "test-sets/flores.{lang}.gz", take: 500}
    test: "test-sets/newstest2013.{lang}.gz"
variants:
  SAMT: {aligner: ../statistical.yaml}  # another aligner's links turn the agents' knowledge off
  SAMT-SOMAgent:
