"""Renders conversations through a chat template, and computes their token ids and loss masks."""
