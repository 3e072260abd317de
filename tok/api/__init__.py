"""A module for each verb: the Python function, which builds a request, and `run`, which carries one out."""
