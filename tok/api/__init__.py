"""The public verbs: the one place that resolves names, caches measurements, and joins the other packages."""
