"""Holds the logic that several pages share. Nothing here imports Streamlit."""
