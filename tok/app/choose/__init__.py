"""The parts of the Choose page."""
