"""What people contribute to an alignment: corrected pairs and term lists."""
