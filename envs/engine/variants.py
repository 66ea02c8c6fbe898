"""Rules that vary from game to game: reading them, and drawing one for each game."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array, Game, Options
from zoobreak.envs.inputs.errors import InputError, quoted, within
from zoobreak.envs.inputs.validation import is_list

MAX_VARIANTS = 1024

#: As users give them: the options by which each differs. None or empty stands for fixed rules.
Variants = Sequence[Mapping[str, Any]] | None


class RuleSets(NamedTuple):
    """Checked rules. Each of `variants` holds the options that it lays on top of `shared`."""

    shared: Options
    variants: list[dict[str, Any]]

    def each(self) -> tuple[Options, ...]:
        """Returns all the options of each variant, or the fixed rules alone."""
        shared = self.shared
        return tuple(shared.read(shared.plain() | one) for one in self.variants) or (shared,)


def read_rule_sets(
    game: Game, rules: Mapping[str, Any], variants: object, source: object = None
) -> RuleSets:
    """`rules` may be wrong on their own, if every variant mends them. `shared` never is."""
    if variants is not None and not is_list(variants):
        raise InputError(
            f"variants must be a list of rules, such as [{{'paws': 2}}], not {quoted(variants)}"
        )
    if variants is None or not len(variants):
        return RuleSets(game.options.read(rules, source), [])
    if len(variants) > MAX_VARIANTS:
        raise InputError(f"variants has a limit of {MAX_VARIANTS:,} entries")
    rules = game.options.with_known_keys(rules)
    each = [_read_variant(game, rules, index, one) for index, one in enumerate(variants)]
    for index, options in enumerate(each):
        if not seats_alike(options, each[0]):
            raise InputError(
                f"{_name(index, variants[index])}: all variants must have the same number of "
                "players and the same mode, but it differs from variant 0"
            )
    shared = _shared(rules, each)
    stated = [game.options.with_known_keys(one) for one in variants]
    common = shared.plain()
    return RuleSets(
        shared,
        [
            {key: value for key, value in one.plain().items() if key in own or value != common[key]}
            for one, own in zip(each, stated, strict=True)
        ],
    )


def _shared(rules: dict[str, Any], each: Sequence[Options]) -> Options:
    """The rules as they are given, or else with as little of the variants as makes them fit."""
    first = each[0]
    agreed = {key: value for key, value in first if all(dict(o)[key] == value for o in each)}
    for candidate in (rules, rules | agreed):
        with suppress(InputError):
            if seats_alike(options := first.read(candidate), first):
                return options
    return first


def _read_variant(game: Game, rules: Mapping[str, Any], index: int, variant: object) -> Options:
    with within(_name(index, variant)):
        if not isinstance(variant, Mapping):
            raise InputError("a variant maps options to their values")
        return game.options.read({**rules, **game.options.with_known_keys(variant)})


def _name(index: int, variant: object) -> str:
    return f"variant {index}, {quoted(variant)}"


def seats_alike(one: Options, other: Options) -> bool:
    """Says whether both have the same number of players and the same mode."""
    return (one.num_players, one.cooperative) == (other.num_players, other.cooperative)


@jitable
def draw_variant(key: rng.Key, count: int) -> int:
    """Draws a game's variant, which follows from its key as its luck does."""
    return rng.below(key, rng.Purpose.VARIANT.value, count)


@compiled
def draw_variants(keys: Array, count: int) -> Array:
    variants = np.empty(len(keys), np.int64)
    for i in range(len(keys)):
        variants[i] = draw_variant(keys[i], count)
    return variants
