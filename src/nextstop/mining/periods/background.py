"""The ones that no period explains: steady noise, or quiet spells and bursts."""

import math
from typing import NamedTuple

import numpy as np

BURST_COST = 2.0  # the log-likelihood that bursts must gain over steady noise
MIN_SPELL = 2.5  # mean length; with shorter spells the chain could mimic a period of 2
ROUNDS = 8


class Noise(NamedTuple):
    """A hidden Markov chain of two states. It is steady when their rates are equal."""

    quiet_rate: float
    busy_rate: float
    rise: float = 0.5  # the chance of moving from quiet to busy
    fall: float = 0.5


class Fit(NamedTuple):
    noise: Noise
    log_likelihood: float
    rates: np.ndarray  # of noise at each position, judged from all the other positions


class Background:
    """Fits noise to a sequence, given each position's chance of a one from periods."""

    def __init__(self, ones: np.ndarray, observed: np.ndarray, periodic: np.ndarray) -> None:
        self._ones, self._observed, self._periodic = ones, observed, periodic

    def fit(self) -> Fit:
        rate = float(self._ones[self._observed].mean())
        for _ in range(2 * ROUNDS):
            rate = self._refitted(rate, self._observed)
        steady = self.under(Noise(rate, rate))
        noise = Noise(rate / 3, max(0.65, (1 + rate) / 2), min(0.2, rate / 4), 0.15)
        for _ in range(ROUNDS):
            noise = self._improved(noise)
        bursty = self.under(noise)
        return bursty if bursty.log_likelihood > steady.log_likelihood + BURST_COST else steady

    def under(self, noise: Noise) -> Fit:
        before, _, after, log_likelihood = self._passes(noise)
        busy = _both(before, after)
        return Fit(noise, log_likelihood, (1 - busy) * noise.quiet_rate + busy * noise.busy_rate)

    def _chances(self, rate: float) -> np.ndarray:
        """Of what was seen at each position, at one rate of noise."""
        zero = (1 - rate) * (1 - self._periodic)
        return np.where(self._observed, np.where(self._ones, 1 - zero, zero), 1.0)

    def _refitted(self, rate: float, weights: np.ndarray) -> float:
        noise_share = self._ones * rate / self._chances(rate)
        return float((weights @ noise_share + 0.5) / (weights.sum() + 1))

    def _passes(self, noise: Noise) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The chance of busy given what is before, and given that and the position itself; the
        odds, as a chance, that what is after lends to busy; and the log-likelihood."""
        quiet, busy = (self._chances(rate).tolist() for rate in noise[:2])
        rise, stay = noise.rise, 1 - noise.fall
        before, upto, after, total = [], [], [], 0.0
        chance = rise / (rise + noise.fall)
        for if_quiet, if_busy in zip(quiet, busy, strict=True):
            before.append(chance)
            either = chance * if_busy + (1 - chance) * if_quiet
            total += math.log(either)
            chance *= if_busy / either
            upto.append(chance)
            chance = rise + chance * (stay - rise)
        chance = 0.5
        for if_quiet, if_busy in zip(reversed(quiet), reversed(busy), strict=True):
            after.append(chance)
            high, low = chance * if_busy, (1 - chance) * if_quiet
            from_busy, from_quiet = low + stay * (high - low), low + rise * (high - low)
            chance = from_busy / (from_busy + from_quiet)
        return np.array(before), np.array(upto), np.array(after[::-1]), total

    def _improved(self, noise: Noise) -> Noise:
        """One round of Baum-Welch."""
        before, upto, after, _ = self._passes(noise)
        busy = _both(upto, after)
        rises = ((1 - upto[:-1]) * noise.rise * busy[1:] / before[1:]).sum()
        falls = (upto[:-1] * noise.fall * (1 - busy[1:]) / (1 - before[1:])).sum()
        return Noise(
            self._refitted(noise.quiet_rate, (1 - busy) * self._observed),
            self._refitted(noise.busy_rate, busy * self._observed),
            min(1 / MIN_SPELL, float((rises + 0.1) / ((1 - busy).sum() + 1))),
            min(1 / MIN_SPELL, float((falls + 0.1) / (busy.sum() + 1))),
        )


def _both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two independent pieces of evidence as one chance."""
    return np.asarray(first * second / (first * second + (1 - first) * (1 - second)))
