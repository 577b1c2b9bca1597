"""The data types that all layers share. They ask nothing of the host, the catalogue or a testbed."""
