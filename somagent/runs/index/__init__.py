"""A run as an SQLite database that answers questions about all its pairs."""
