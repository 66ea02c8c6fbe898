"""The softmax over legal actions. Compiled, it skips the masked ones, which are most."""

import numpy as np

from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array

NOT_FINITE = "the network's output is not finite. If it is learning, lower the learning rate"
TIE = float(np.float32(1e-4))  # Closer logits tie, or rounding would choose among equal actions.
_SOFTMAX = -1.0  # in place of an epsilon


def choose_actions(
    logits: Array, masks: Array, uniforms: Array, epsilon: float | None, tie: float = TIE
) -> tuple[Array, Array]:
    """Draws actions by the softmax, or else epsilon-greedily. Also gives their log-probability."""
    actions, log_probs, finite = _choose(
        logits, masks, uniforms, _SOFTMAX if epsilon is None else epsilon, tie
    )
    if not finite:
        raise FloatingPointError(NOT_FINITE)
    return actions, log_probs


@compiled
def _choose(
    logits: Array, masks: Array, uniforms: Array, epsilon: float, tie: float
) -> tuple[Array, Array, bool]:
    actions, log_probs = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    legal, weights = np.empty(masks.shape[1], np.int64), np.empty(masks.shape[1], np.float32)
    finite = True
    for row in range(len(masks)):
        count, highest, total = _weigh(logits, masks, row, legal, weights)
        finite &= np.isfinite(total)
        if epsilon != _SOFTMAX:
            greedy, total = 1 - epsilon, 1.0
            for i in range(count):
                is_best = _is_best(logits[row, legal[i]], highest, tie)
                weights[i] = epsilon / count + greedy * is_best
                greedy *= not is_best  # The first of equals takes it all.
        pick, left = 0, uniforms[row] * total
        for i in range(count):
            pick = i if left >= 0 and weights[i] > 0 else pick
            left -= weights[i]
        actions[row], log_probs[row] = legal[pick], np.log(np.float32(weights[pick] / total))
    return actions, log_probs, finite


def probabilities_of(logits: Array, masks: Array, greedy: bool, tie: float = TIE) -> Array:
    """Gives the softmax, or if `greedy` the first of the best actions."""
    probabilities, finite = _probabilities(logits, masks, greedy, tie)
    if not finite:
        raise FloatingPointError(NOT_FINITE)
    return probabilities


@compiled
def _probabilities(logits: Array, masks: Array, greedy: bool, tie: float) -> tuple[Array, bool]:
    probabilities, finite = np.zeros(masks.shape), True
    legal, weights = np.empty(masks.shape[1], np.int64), np.empty(masks.shape[1], np.float32)
    for row in range(len(masks)):
        count, highest, total = _weigh(logits, masks, row, legal, weights)
        finite &= np.isfinite(total)
        for i in range(count):
            if not greedy:
                probabilities[row, legal[i]] = weights[i] / total
            elif _is_best(logits[row, legal[i]], highest, tie):
                probabilities[row, legal[i]] = 1
                break
    return probabilities, finite


@compiled
def log_probs_and_entropies(logits: Array, masks: Array, actions: Array) -> tuple[Array, Array]:
    """Gives both as (2, N), and their gradients by the logits as (N, 2, A)."""
    outputs = np.empty((2, len(masks)), np.float32)
    gradients = np.zeros((len(masks), 2, masks.shape[1]), np.float32)
    legal, weights = np.empty(masks.shape[1], np.int64), np.empty(masks.shape[1], np.float32)
    for row in range(len(masks)):
        count, highest, total = _weigh(logits, masks, row, legal, weights)
        log_total, scale, entropy = highest + np.log(np.float32(total)), 1 / total, 0.0
        for i in range(count):
            if weights[i] > 0:
                term = weights[i] * scale * (log_total - logits[row, legal[i]])
                gradients[row, 1, legal[i]] = term
                entropy += term
        for i in range(count):
            gradients[row, 0, legal[i]] = -weights[i] * scale
            gradients[row, 1, legal[i]] -= weights[i] * scale * entropy
        gradients[row, 0, actions[row]] += 1
        outputs[0, row], outputs[1, row] = logits[row, actions[row]] - log_total, entropy
    return outputs, gradients


@compiled
def chain_rule(by_outputs: Array, gradients: Array) -> Array:
    """Gives a loss's gradient by the logits, from its gradient by `log_probs_and_entropies`."""
    by_logits = np.empty((len(gradients), gradients.shape[2]), np.float32)
    for row in range(len(gradients)):
        by_log_prob, by_entropy = by_outputs[0, row], by_outputs[1, row]
        for action in range(gradients.shape[2]):
            by_logits[row, action] = (
                by_log_prob * gradients[row, 0, action] + by_entropy * gradients[row, 1, action]
            )
    return by_logits


@jitable
def _is_best(logit: float, highest: float, tie: float) -> bool:
    return logit == highest or highest - logit < tie


@jitable
def _weigh(
    logits: Array, masks: Array, row: int, legal: Array, weights: Array
) -> tuple[int, float, float]:
    """Lists a row's legal actions and their weights. Gives their number, top logit and sum."""
    count, highest, total = 0, np.float32(-np.inf), 0.0
    for action in range(masks.shape[1]):
        legal[count] = action
        count += masks[row, action]
    for i in range(count):
        highest = max(highest, logits[row, legal[i]])
    for i in range(count):
        weights[i] = np.exp(logits[row, legal[i]] - highest)
        total += weights[i]
    return count, highest, total  # type: ignore[return-value]
