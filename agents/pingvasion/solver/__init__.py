"""Exact figures for two players and one round. These are the names that `Solver` asks for.

A seat draws four cards, parts them into a *gift* and a *kept* pair, takes up the pair that it has
*received*, and plays the card in one *slot* of its new hand. Its *plan* is the chance that it gives
a gift and then plays a slot, as an array `[gift, received, kept, slot]`. The gifts are public, so
the work goes one gift at a time, on vectors over the private kept pairs.
"""
# ruff: noqa: F401

from zoobreak.agents.pingvasion.solver.limits import obstacle, response_size
from zoobreak.agents.pingvasion.solver.policy import PingvasionPolicy as policy_table
from zoobreak.agents.pingvasion.solver.shares import exact_shares, response_share
