"""Tok beside its peers, as ratios from one run. `make bench` runs it; docs/performance.md has the method."""
