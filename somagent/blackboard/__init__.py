"""Topics, messages, the board that holds them, and the trace that keeps them."""
