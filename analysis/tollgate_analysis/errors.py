class ResultsError(Exception):
    """A results folder cannot be used. The message is for people: the thing, the cause and the way out."""
