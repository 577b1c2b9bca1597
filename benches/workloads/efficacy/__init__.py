"""The programs of the efficacy workload. They run in the roles, on the standard library alone."""
