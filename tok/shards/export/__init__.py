"""An export, from a corpus to shards. `steps.py` shows its steps in order."""
