# Koehn's experiment: NP/PPs in a subsystem, step by step, and then inside whole sentences.
#   somagent experiment config/experiments/koehn.yaml --data DATA
# An NP/PP is right if it is the reference's, word for word.
description: Noun phrases and clause restructuring.
society: default
settings: {knowledge: false, noun_phrases: true, compounds: true, translate: false}
pairs:
  de-en:
    train:
      - "text/europarl.de-en.{lang}.gz"
      - {file: "text/news.{lang}.gz", skip: 1000}
    tune: {file: "text/news.{lang}.gz", take: 1000}
    test: "test-sets/newstest2013.{lang}.gz"
    ngram_text:  # in place of the web
      - text/news-later.de-en.en.gz
      - text/europarl.en-es.en.gz
      - text/tatoeba-large.de-en.en.gz
      - text/captions.de-en.en.gz
variants:
  word-based: {noun_phrase_words: 1, compounds: false, rerank: []}
  phrase-based: {compounds: false, rerank: []}
  compound splitting: {rerank: []}
  re-estimated parameters: {rerank: [model]}
  n-gram features: {rerank: [model, ngrams]}
  syntactic features: {rerank: [model, ngrams, syntax]}
  sentences, baseline: {translate: true, noun_phrases: false}
  sentences, with the subsystem: {translate: true}
  sentences, with clause restructuring: {translate: true, noun_phrases: false, clauses: true}
