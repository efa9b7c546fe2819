"""What `filter` and `check` look for in a pair: mismatches, unrelated sides, gaps and terms."""
