# Sanguinetti's experiment: do catena pairs help a phrase-based system?
#   somagent experiment config/experiments/sanguinetti.yaml --data DATA
description: Catena pairs as training text, and as rows of the phrase table.
society: default
settings: {knowledge: false, order: 3}  # for every variant; the paper has a trigram model
pairs:
  it-en: &europarl
    # {lang} stands for each language's code. Without it, one file holds both sides.
    train: {file: "text/europarl.en-it.{lang}.gz", skip: 1850}
    tune: {file: "text/europarl.en-it.{lang}.gz", take: 850}
    test: {file: "text/europarl.en-it.{lang}.gz", skip: 850, take: 1000}
  en-it: *europarl
variants:  # the first is the baseline
  BASELINE:
  +TRAIN: {catenae: train}
  +CAT: {catenae: table}
