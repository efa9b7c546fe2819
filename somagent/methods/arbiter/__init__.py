"""How the Arbiter turns evidence into links: candidates, features, weights and the vote."""
