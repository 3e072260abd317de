"""Plotly figures, and results as files to keep."""
