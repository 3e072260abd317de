"""From a path, a URL or a pipe to files, and from a file through compression and archives to its rows."""
