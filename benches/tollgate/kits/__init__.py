"""Getting a kit from a package source, and reading its images."""
