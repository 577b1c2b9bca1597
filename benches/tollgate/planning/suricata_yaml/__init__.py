"""A user's suricata.yaml: read as Suricata reads it, and adapted to the testbed."""
