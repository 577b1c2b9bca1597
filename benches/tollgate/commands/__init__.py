"""One file for each subcommand. Each defines `command`, and imports what is slow only when it runs."""
