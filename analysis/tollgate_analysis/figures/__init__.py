"""`shapes` describes a figure as data, `bars` and `curves` fill it from a study, and `painting` draws it."""
