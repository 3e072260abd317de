"""Draws what several pages share."""
