"""What runs a society: its YAML, turns and rounds, Mesa, XMPP, Dask and checkpoints."""
