"""`somagent project`: labelled spans and inline tags, carried from source to target."""
