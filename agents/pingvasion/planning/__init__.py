"""Search on top of a network: the agent `expert`, and the attacker of `zoobreak exploit`."""
