"""Holds what every other package needs: errors, messages, progress, limits, paths, files and threads."""
