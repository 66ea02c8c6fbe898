"""Whatever plays, and how it is scored. The names in `__all__` are public; all else is private."""

from agents._loading import load

__all__ = ["load"]
