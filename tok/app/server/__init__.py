"""Holds what the server does besides drawing pages: access checks, downloads and start-up."""
