"""The trainers whose tokens are made of whole characters. Each needs only counted pre-tokens."""
