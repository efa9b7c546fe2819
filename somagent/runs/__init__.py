"""A finished run, its folder, and the readers of its pairs, links and trace."""
