"""Parallel text: which files hold which language, and how their lines align."""
