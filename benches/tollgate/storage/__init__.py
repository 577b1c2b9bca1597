"""Writing a results folder, and picking one up again."""
