"""Colours. The seats' are from the Okabe-Ito set, which suits colour-blind readers."""

WHITE = "#ffffff"
INK = "#1f2a37"
MUTED = "#5d6877"
RULE = "#d5dae1"
PANEL = "#f3f5f8"
GOLD = "#f5b81c"
SPOTLIGHT = "#fff6d9"
SEATS = ("#0072b2", "#d55e00", "#009e73", "#b85c92", "#8a6d00")
