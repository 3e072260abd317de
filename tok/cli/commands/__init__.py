"""The commands, in a module for each feature. A command runs its request, and puts the result into words."""
