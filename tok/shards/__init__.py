"""Writing, reading and verifying shards. `formats` has one small module a trainer, over the one `writer`."""
