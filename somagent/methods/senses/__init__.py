"""Word senses: finding them in a bitext, and telling them apart on self-organising maps.

- `inventory` decides which translations of a lemma are merged into one sense.
- `contexts` turns the surroundings of a token into a vector.
- `som` trains and reads one map.
- `sense_memory` holds the senses and maps of all words, and learns them from examples.
- `clues` weighs a token's senses by transfer rules and by its own links.
- `tagging` gives the tokens of a shard their senses.
- `sense_links` takes examples from links, and weighs links by senses.
"""
