"""Figures of a separate implementation, for two players and one round, by the number of zones."""

INFORMATION_STATES = {1: 74_150, 2: 6_303_663}
GAINS = {
    1: {"random": 0.400623411, "scripted": 0.499856026},
    2: {"random": 0.353142215, "scripted": 0.174207054},
}
SCRIPTED_AGAINST_RANDOM = 0.474021093  # with one zone


def one_round(zones, **others):
    return {"num_players": 2, "rounds": 1, "zones": zones, **others}
