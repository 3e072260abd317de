"""Token shards: `export` writes them, `formats` has a module for each trainer, and the rest reads and checks them."""
