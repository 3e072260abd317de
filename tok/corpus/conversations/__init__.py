"""Rows of fine-tuning files, in all their forms, as one typed conversation."""
