"""Conversations through a chat template: their text, their ids, and which of those carry loss."""
