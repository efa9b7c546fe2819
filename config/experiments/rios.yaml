# Rios and Sharoff's experiment: do cognates help with the unknown words of related languages?
#   somagent experiment config/experiments/rios.yaml --data DATA
description: Cognates for unknown words.
society: fast
settings: {knowledge: false}
pairs:
  pt-es:
    train: ["text/europarl.pt-es.{lang}.gz", "text/tatoeba.pt-es.{lang}.gz"]
    tune: &tune {file: "test-sets/flores.{lang}.gz", take: 500}
    test: &test {file: "test-sets/flores.{lang}.gz", skip: 500}
    monolingual: [text/news.es.gz]  # for the language model, and for cognates to be found in
  uk-ru:
    train: ["text/bible.uk-ru.{lang}.gz", "text/tatoeba.ru-uk.{lang}.gz"]
    tune: *tune
    test: *test
variants:
  baseline:
  cognates: {cognates: true}
