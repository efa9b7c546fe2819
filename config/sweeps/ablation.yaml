# somagent simulate config/sweeps/ablation.yaml
# As it stands, this runs on the demo's sample. Point `gold` and `text` at your own files.

gold: ../../examples/gold.de-es.tsv   # tokenised source, target and links, between tabs
text: ../../somagent/sample/de-es.txt # more of the corpus, tokenised alike; or a list of two files
src_lang: de
tgt_lang: es

societies: [fast, default]            # names, or files
# settings:                           # every combination is tried
#   agents.arbiter.method: [learned, vote]
#   agents.semantic.width: [4, 8]
sizes: [40, 120, 280]                 # pairs in the corpus, the gold included
seeds: [0, 1]

ablation: true                        # also each agent out in turn
noisy: {lexical: [0.2]}               # a fifth of its evidence replaced by random numbers
silent: [catena]                      # takes part, but posts nothing
