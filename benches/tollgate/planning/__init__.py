"""From a request to cells and their order. Nothing here boots."""
