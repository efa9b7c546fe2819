"""The web page that shows a run."""
