"""Spelling similarity, learned sound correspondences, and the search for cognates."""
