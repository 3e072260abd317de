"""What the pages share: widgets, views of results, the token component, and the server's own routes."""
