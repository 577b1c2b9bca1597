"""The agent that serves every role on every platform. It uses the standard library alone."""
