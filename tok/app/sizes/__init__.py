"""The parts of the Sizes page."""
