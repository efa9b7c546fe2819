# A classic aligner, for baselines: the HMM alone, symmetrised as Moses does it.
description: Word statistics only, with grow-diag-final-and.
extends: fast
agents:
  cognate: false
  lexical:
    stem_length: 100
  arbiter:
    method: grow-diag-final-and
