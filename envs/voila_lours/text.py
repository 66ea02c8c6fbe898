"""Voilà l'ours in words."""

from envs._engine.contract import NOBODY, Record
from envs.voila_lours.rules import CAUGHT, FLIP, STOP, Phase


def action_name(s: Record, action: int) -> str:
    if action in (STOP, FLIP):
        return "stop" if action == STOP else "flip a token"
    return f"remove the tile {action - FLIP} ahead of the bear"


def text(s: Record, viewer: int | None) -> str:
    lines = [f"Ring of {s.ring} tiles"]
    for seat, gap in enumerate(s.gaps[: s.num_players]):
        place = "caught" if gap == CAUGHT else f"{gap} ahead of the bear, {s.ring - gap} behind"
        lines.append(f"player_{seat}: {place}")
    if s.over:
        lines.append("Game over" + (f": player_{s.catcher} wins" if s.catcher != NOBODY else ""))
    else:
        task = f"has {s.shoes} shoes" if s.phase == Phase.TOKENS else "removes a tile"
        lines.append(f"player_{s.seat} {task}")
    return "\n".join(lines)
