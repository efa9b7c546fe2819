"""One thin module an agent: what it reads, what it posts, which method it calls."""
