"""The vocabulary that needs the fewest tokens: a proven bound on it, and a real vocabulary that comes close."""
