"""What the commands share: options, completion, progress and the terminal."""
