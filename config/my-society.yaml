# Copy this file, edit it, and run: somagent align CORPUS --society my-society.yaml
# docs/societies.md lists every setting.

extends: default    # fast, default, contextual, best, or another file
seed: 0
lessons: 2          # conversations that the agents learn from, before the one that decides
rounds: 48          # the links of a conversation are decided within this many rounds

agents:
  syntactic:
    pipelines: {}             # for example {de: de_core_news_lg}
    fillers: [s, es, n, en, e]  # letters allowed between the parts of a compound
  lexical:
    stem_length: 4
  transfer: false             # leaves an agent out
  arbiter:
    method: learned           # or vote, intersection, union, grow-diag-final-and, ...
    threshold: 0.6            # above 0.5: fewer links, and surer ones
