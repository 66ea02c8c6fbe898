"""How much exploitability the search attacker finds, in one round of two-player Pingvasion.

Run `python -m benchmarks.attacker AGENT... --zones 1`. Win rates would need thousands of games to
tell. So once the attacker has played, the solver grades its moves: its gain is the exact gain, less
what its gifts and plays lose on average. As a check, the agent is graded against itself, where the
gain must be 0.
"""

import argparse
import time
import warnings

import numpy as np
from scipy.special import comb

from zoobreak import agents
from zoobreak.agents.evaluation.statistics import Sample, loss_interval
from zoobreak.agents.networks.policy import Policy
from zoobreak.agents.pingvasion.solver.hands import HAND_SIZE, hands_of
from zoobreak.agents.pingvasion.solver.shares import EVEN_SHARE, Asker
from zoobreak.agents.pingvasion.solver.showdown import play_values
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.seating import SeatedAgents
from zoobreak.envs.pingvasion import GAME
from zoobreak.envs.pingvasion.cards import COPIES
from zoobreak.envs.pingvasion.options import PingvasionOptions
from zoobreak.train.exploitability.trials import plan_search

CHECK_GAMES = 4000


class Grader:
    """Holds the values of a best response to `agent`, each times the chance to face that choice."""

    def __init__(self, agent: agents.LoadedAgent, options: PingvasionOptions) -> None:
        self._agent, self._options, self._hands = agent, options, hands_of(options.zones)
        hands, asker = self._hands, Asker(options, agent)
        self._plays, self._passes = [], []  # by the pair that the agent gives
        for received in range(len(hands.pairs)):
            plan = asker.plan(received)
            self._plays.append(play_values(options, received, plan))
            self._passes.append(plan.sum(axis=-1).max(axis=0))
        self._gifts = sum(values.max(axis=-1) for values in self._plays)
        self._copies = COPIES[: hands.unseen.shape[1]]
        self._best = np.zeros(len(hands.cards))  # by the hand that is drawn
        np.maximum.at(self._best, hands.hand_of, self._gifts)
        self.exact_gain = self._best.sum() - EVEN_SHARE

    def gain(self, attacker: object, count: int) -> tuple[float, float, float]:
        """Returns the attacker's gain, and the ends of its 95% interval.

        That is the interval of a regret, which allows for a rare blunder that no game showed.
        """
        games = GameBatch(GAME, self._options, count)
        games.seed(0)
        seated = SeatedAgents(games, [attacker, self._agent])
        seated.lineups[:] = [0, 1]
        seated.deal(games.rows)
        seated.play(games.rows)
        drawn = games.field("deck")[:, :HAND_SIZE].tolist()
        losses = Sample(np.maximum(list(map(self._loss, drawn, games.actions.tolist())), 0))
        least, most = loss_interval(losses)
        return self.exact_gain - losses.mean, self.exact_gain - most, self.exact_gain - least

    def _loss(self, drawn: list[int], actions: list[int]) -> float:
        hands, (left, first_received, right, second_received, played, *_) = self._hands, actions
        drawn.remove(left)
        drawn.remove(right)
        gift, kept = hands.pair_of[left, right], hands.pair_of[drawn[0], drawn[1]]
        received = hands.pair_of[first_received, second_received]
        hand = hands.hand_of[gift, kept]
        rivals_hands = self._chance(hands.hand_of[received], hands.unseen[hand])
        plays = self._plays[received][gift, kept] / (rivals_hands @ self._passes[received])
        slot = hands.cards[hands.hand_of[kept, received]].tolist().index(played)
        lost = self._best[hand] - self._gifts[gift, kept] + plays.max() - plays[slot]
        return lost / self._chance(hand, self._copies)

    def _chance(self, hand: np.ndarray, deck: np.ndarray) -> np.ndarray:
        """Returns the chance to draw each hand from a deck with these counts."""
        counts = self._copies - self._hands.unseen[hand]
        return comb(deck, counts).prod(axis=-1) / comb(deck.sum(), HAND_SIZE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="+")
    parser.add_argument("--zones", type=int, default=1, choices=[1, 2])
    parser.add_argument("--games", type=int, default=200)
    given = parser.parse_args()
    warnings.filterwarnings("ignore", ".* was not trained for these rules")
    options = PingvasionOptions(num_players=2, rounds=1, zones=given.zones)
    for name in given.agents:
        agent = agents.load(name, GAME.name, **options.plain())
        has_network = isinstance(agent.unwrapped, Policy)
        guide = agent if has_network else agents.load("pretrained", GAME.name, **options.plain())
        search = plan_search(agent, GAME, options, "search", simulations=None, games=None)
        grader, started = Grader(agent, options), time.process_time()
        found, low, high = grader.gain(search.candidate(guide.unwrapped).attacker, given.games)
        seconds = time.process_time() - started
        check, check_low, check_high = grader.gain(agent, CHECK_GAMES)
        print(
            f"{name}: exact {grader.exact_gain:.4f}, found {found:.4f} ({low:.4f} to {high:.4f}), "
            f"{found / grader.exact_gain:.0%} in {seconds:.0f} s; "
            f"check {check:.4f} ({check_low:.4f} to {check_high:.4f})",
            flush=True,
        )


if __name__ == "__main__":
    main()
