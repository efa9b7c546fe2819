"""What the agents know, put to use in translation: one module a switch."""
