"""The one definition of a secret: an e-mail address, a key or a phone number. Training and `check` both use it."""
