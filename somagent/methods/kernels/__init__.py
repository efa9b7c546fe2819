"""What the methods share: word keys, count tables, SIMD vectors and a small network."""
