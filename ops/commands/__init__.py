"""One module a make target."""
