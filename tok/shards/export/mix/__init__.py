"""Exports that treat groups apart: mixes to a budget of tokens, and a set of shards for each group."""
