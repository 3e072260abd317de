"""Batches of documents, the stages that work on them, and the executor that runs the stages."""
