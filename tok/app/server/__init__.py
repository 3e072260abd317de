"""What the server does besides drawing pages."""
