"""The one pass that reads ahead of a job: what each group of a corpus holds, and the samples that are drawn by it."""
