"""Keeps what a page shows in its URL, so that it survives a reload, and binds widgets to it."""
