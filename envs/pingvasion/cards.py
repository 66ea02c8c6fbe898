"""The cards of Pingvasion. A card's number is `9 * zone + value - 1`."""

import numpy as np

ZONE_NAMES = ("Antarctica", "Desert", "Jungle", "City", "Moon")
NUM_ZONES = len(ZONE_NAMES)
NUM_VALUES = 9
NUM_CARDS = NUM_ZONES * NUM_VALUES
TWINS, KAMIKAZE, SPOTTER = 1, 2, 3  # values
NO_CARD = -1

ZONE = np.arange(NUM_CARDS) // NUM_VALUES
VALUE = np.arange(NUM_CARDS) % NUM_VALUES + 1
COPIES = np.tile([1, 1, 2, 3, 4, 3, 2, 1, 1], NUM_ZONES)
MAX_COPIES = int(COPIES.max())
DECK = np.repeat(np.arange(NUM_CARDS), COPIES)
DECK_SIZE = len(DECK)
CARDS_PER_ZONE = DECK_SIZE // NUM_ZONES
ZONE_TOTAL = int(VALUE[DECK].sum()) // NUM_ZONES
