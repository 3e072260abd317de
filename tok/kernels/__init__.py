"""What all compiled code shares: how it is compiled, and how it reads characters."""
