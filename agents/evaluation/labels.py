"""Short labels for agents, whose names may be long paths."""

import re
from collections import Counter
from collections.abc import Iterable

from zoobreak.agents.networks.files import POLICY_NAME
from zoobreak.envs.inputs.errors import printable

_GAP = "..."
_AFTER_SEPARATOR = re.compile(r"(?<=[/\\,:= ])")


def short_labels(names: Iterable[str], width: int) -> dict[str, str]:
    """Gives each name a label of its own, of at most `width` characters, cut between words."""
    words = {
        name: _AFTER_SEPARATOR.split(printable(name).removesuffix(f"/{POLICY_NAME}"))
        for name in names
    }
    labels = {name: _shortened(parts, width) for name, parts in words.items()}
    for label, count in Counter(labels.values()).items():
        if count == 1:
            continue
        alike = {name: words[name] for name in labels if labels[name] == label}
        # They differ further to the left, so drop the ending that they share.
        while len({p[-1] for p in alike.values()}) == 1 and min(map(len, alike.values())) > 1:
            alike = {name: parts[:-1] for name, parts in alike.items()}
        labels |= {name: _shortened(p, width - len(_GAP)) + _GAP for name, p in alike.items()}
    if len(set(labels.values())) < len(labels):
        numbers = {name: f" #{number}" for number, name in enumerate(words, 1)}
        return {name: _shortened(words[name], width - len(n)) + n for name, n in numbers.items()}
    return labels


def _shortened(words: list[str], width: int) -> str:
    """Returns all words, or else the last that fit, after the first if there is room for it."""
    tails = ["".join(words[first:]) for first in range(1, len(words))]
    whole = "".join(words)
    candidates = [whole, *(start + _GAP + tail for start in (words[0], "") for tail in tails)]
    fitting = (label for label in candidates if len(label) <= width)
    return next(fitting, _GAP + whole[len(_GAP) - width :])
