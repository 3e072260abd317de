"""One typed request for each verb. Python, the command line and the app all build it, and `tok.api` runs it."""
