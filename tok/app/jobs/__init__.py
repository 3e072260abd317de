"""The jobs that the app's buttons start."""
