"""An export, from a corpus to shards. `writer.py` shows its steps in order."""
