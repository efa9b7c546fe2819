# The society of López et al. (2010), "Statistical Machine Translation Using the Self-Organizing Map".
description: López's Syntactical and Semantic agents around a statistical aligner.
lessons: 2

agents:
  syntactic:                  # a subsociety: switch off any of its members
    tagger: true
    chunker: true
    role_finder: true
    compound_splitter: true
  lexical:
  semantic:
    method: paper             # three-word contexts, meaningless codes, one map, key sentences
    width: 16
    symbol_scale: 0.2         # the symbol part against the context part
    asked: disputes           # only where syntax and statistics leave doubt
    both_sides: false         # only the source has senses
  arbiter:
    method: grow-diag-final
