"""Draws results as Plotly charts and HTML tables, and writes them as reports."""
