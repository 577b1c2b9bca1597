"""A live testbed: its namespaces, agents, links, defences and servers."""
