"""The catalogue's entries: their schema, and how they are read from Nix."""
