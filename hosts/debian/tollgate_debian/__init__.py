"""The Debian source: builds the kit from Debian 13 packages, for hosts without a Nix store."""
