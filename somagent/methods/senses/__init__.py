"""Word senses: finding them in a bitext, and telling them apart on self-organising maps."""
