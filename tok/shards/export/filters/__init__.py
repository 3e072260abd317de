"""What an export leaves out before it encodes: duplicates, and documents that share text with a benchmark."""
