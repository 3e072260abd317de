"""One module a public verb. They resolve names, and join the other packages."""
