"""Whole conversations through a chat template: their ids, and which of them carry loss."""
