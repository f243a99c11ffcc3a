"""Fits the network to questions and their answers. It is small enough for NumPy alone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.progress import Progress, silent
from nextstop.models.discovery.network import Weights

WIDTHS = 48, 24
BATCH = 32  # questions
WARM_UP = 0.1  # of the steps
CHANCE = (
    0.008  # added to a right answer's probability, so that one far down the list matters little
)
LEARNT = "0.weight", "0.bias", "2.weight", "2.bias", "4.weight"


class Examples(NamedTuple):
    """Each is by question and then by candidate."""

    signals: np.ndarray
    offsets: np.ndarray  # what is added to the network's logit, and minus infinity for padding
    answers: np.ndarray  # each right candidate's share of the question's targets

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Schedule(NamedTuple):
    epochs: int
    learning_rate: float
    decay: float  # towards the weights that it starts from, or towards zero if those are random


def fresh(examples: Examples, rng: np.random.Generator) -> Weights:
    sample = examples.signals[::10][np.isfinite(examples.offsets[::10])].astype(np.float32)
    weights = {"mean": sample.mean(0), "scale": 1 / (sample.std(0) + 0.05)}
    sizes = sample.shape[1], *WIDTHS, 1
    for layer, inputs, outputs in zip("024", sizes, sizes[1:], strict=False):
        weights[f"{layer}.weight"] = rng.normal(0, (2 * inputs) ** -0.5, (outputs, inputs))
        if outputs > 1:
            weights[f"{layer}.bias"] = np.zeros(outputs)
    return {name: x.astype(np.float32) for name, x in weights.items()}


def fitted(
    start: Weights | None,
    examples: Examples,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Weights:
    """AdamW on -log(p + CHANCE), where p is a right answer's share of its question's softmax."""
    weights = {name: x.copy() for name, x in (start or fresh(examples, rng)).items()}
    first, second = ({name: np.zeros_like(weights[name]) for name in LEARNT} for _ in range(2))
    orders = [rng.permutation(len(examples.answers)) for _ in range(schedule.epochs)]
    batches = [x for order in orders for x in np.array_split(order, len(order) // BATCH + 1)]
    for step, rows in enumerate(batches, 1):
        progress("Fitting discover", step - 1, len(batches))
        done = step / (len(batches) + 1)
        rate = schedule.learning_rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        unbiased = math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        for name, slope in gradients(weights, Examples(*(x[rows] for x in examples))).items():
            first[name] += 0.1 * (slope - first[name])
            second[name] += 0.01 * (slope * slope - second[name])
            weights[name] -= rate * schedule.decay * (weights[name] - (start[name] if start else 0))
            weights[name] -= rate * unbiased * first[name] / (np.sqrt(second[name]) + 1e-8)
    return weights


def forward(weights: Weights, signals: np.ndarray) -> list[np.ndarray]:
    """The input of each layer, and then the logits, with a row for each candidate."""
    x = signals.reshape(-1, signals.shape[-1]).astype(np.float32)
    x -= weights["mean"]
    x *= weights["scale"]
    layers = [x]
    for layer in "02":
        x = x @ weights[f"{layer}.weight"].T
        x += weights[f"{layer}.bias"]
        layers.append(np.maximum(x, 0, out=x))
    return [*layers, x @ weights["4.weight"][0]]


def gradients(weights: Weights, batch: Examples) -> Weights:
    x, first, second, logits = forward(weights, batch.signals)
    logits = logits.reshape(batch.answers.shape) + batch.offsets
    # Held above the denormal numbers, on which arithmetic is very slow.
    odds = np.exp(np.maximum(logits - logits.max(1, keepdims=True), -25))
    chances = odds / odds.sum(1, keepdims=True)
    pull = batch.answers * chances / (chances + CHANCE)
    error = (chances * pull.sum(1, keepdims=True) - pull).reshape(-1, 1) / len(odds)
    ones = np.ones(len(x), np.float32)
    at_second = error * weights["4.weight"] * (second > 0)
    at_first = (at_second @ weights["2.weight"]) * (first > 0)
    slopes = at_first.T @ x, ones @ at_first, at_second.T @ first, ones @ at_second
    return dict(zip(LEARNT, (*slopes, error.T @ second), strict=True))
