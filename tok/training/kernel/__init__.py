"""The compiled loop that learns merges from distinct pieces."""
