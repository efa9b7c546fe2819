"""Word senses: finding them in a bitext, and telling them apart on self-organising maps.

- `discovery` goes through a corpus for the steps below, and `linked` counts its links.
- `distinctness` decides whether two translations of a word are one sense or two.
- `inventory` groups all translations of a word into senses.
- `contexts` turns the surroundings of a token into a vector.
- `som` trains and reads one map.
- `sense_memory` holds the senses and maps of all words, and learns them from examples.
- `clues` weighs a token's senses by transfer rules and by its own links.
- `tagging` gives the tokens of a shard their senses.
- `sense_links` weighs links by senses.
"""
