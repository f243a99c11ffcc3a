"""Train the built-in forecast, and write its weights."""

import argparse
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import save_file
from torch.nn import functional

from benchmarks.forecast import data
from nextstop.mining.forecast import History, network
from nextstop.mining.forecast.days_off import are_holidays
from nextstop.mining.forecast.signals import LONGEST_LEAD_DAYS, signals_of

# For each set: from how many (user, day) moments it is forecast, and its weight in the loss.
MIX = {
    data.NEW_YORK: (11_000, 1.5),
    "gowalla": (4000, 0.2),
    "weeplaces": (800, 0.05),
    "tokyo": (400, 0.02),
    "charlotte": (400, 0.03),
    data.STUDENTLIFE: (1500, 0.4),
    data.SIMULATED: (1200, 0.5),
}
LEAST_VISITS = 20
LATER_DAYS = 2  # examples from beyond the first week, for each moment
# Most examples are of rarely visited areas. One hit, and one miss, stands for this many there.
RARE, RARE_WEIGHTS = 0.5, (3, 25)
MEMBERS, UNITS = 3, (64, 32)
STEPS, BATCH, RATE, DECAY = 6000, 512, 0.008, 0.2


class Examples(NamedTuple):
    signals: np.ndarray
    came: np.ndarray
    weight: np.ndarray
    user: np.ndarray


def all_examples(folder: Path) -> dict[str, Examples]:
    return {name: examples_of(name, data.load(name, folder)) for name in data.TRAINING_SETS}


def examples_of(name: str, people: data.People) -> Examples:
    rng = np.random.default_rng(0)
    used = [x for x in data.for_training(name, people).items() if len(x[1].days) >= LEAST_VISITS]
    moments = [
        (number, today)
        for number, (_, history) in enumerate(used)
        for today in history.observed[history.observed > history.days.min() + 1].tolist()
    ]
    lost = data.outages(dict(used)) if name == data.NEW_YORK else data.NO_DAYS
    parts = []
    for number, today in rng.permutation(moments)[: MIX[name][0]].tolist():
        user, history = used[number]
        # Half of the forecasts are made some days earlier, which may be during a silence.
        today -= int(rng.integers(7)) * int(rng.integers(2))
        if today > history.days.min():
            unused = lost
            if name == data.SIMULATED:  # its people take no notice of holidays
                unused = history.observed[are_holidays(history.zones[0], history.observed)]
            signals, came, weight = _examples(history, today, rng, unused)
            parts.append((signals, came, weight, np.full(len(came), f"{name}/{user}", object)))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _examples(
    history: History, today: int, rng: np.random.Generator, unused_days: np.ndarray
) -> tuple[np.ndarray, ...]:
    lead = history.observed - today
    later = rng.permutation(history.observed[(lead >= 7) & (lead < LONGEST_LEAD_DAYS)])
    days = np.union1d(history.observed[(lead >= 0) & (lead < 7)], later[:LATER_DAYS])
    past = history.before(today)
    areas, signals = signals_of(past, past.latest[0], today, days)
    came = history.arrivals_on(days)[areas]
    is_rare = signals[:, :, :10].max(axis=2) < RARE  # the first signals are rates
    weight = np.where(is_rare, np.where(came, *RARE_WEIGHTS), 1)
    kept = (rng.random(came.shape) < 1 / weight) & ~np.isin(days, unused_days)
    return signals[kept], came[kept], weight[kept]


def train(sets: dict[str, Examples], left_out: Collection[str] = ()) -> network.Weights:
    """`left_out` has the users not to learn from, each as "set/id"."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    signals, came, weight, _ = map(np.concatenate, zip(*sets.values(), strict=True))
    # A set's share is of the visits, so that one with many unlikely areas does not count less.
    share = np.concatenate(
        [
            MIX[name][1] / x.weight[x.came].sum() * ~_is_among(x.user, left_out)
            for name, x in sets.items()
        ]
    )
    weight = np.sqrt(weight)  # one root in how often an example is drawn, and one in its loss
    share *= weight
    scaling = {"mean": signals.mean(axis=0, dtype="f8"), "scale": signals[::7].std(axis=0)}
    scaling |= {"low": signals.min(axis=0), "high": signals.max(axis=0)}
    scaling["scale"] = np.maximum(scaling["scale"], 0.2)  # so that rare signals stay in range
    scaling = {name: values.astype(np.float32) for name, values in scaling.items()}
    inputs = torch.from_numpy((signals - scaling["mean"]) / scaling["scale"])
    targets, weights = torch.from_numpy(came).float(), torch.from_numpy(weight).float()

    # Simulated people are more regular than real ones. A term that is not shipped takes that up.
    is_simulated = np.concatenate(
        [np.full(len(x.came), n == data.SIMULATED) for n, x in sets.items()]
    )
    simulated, regularity = torch.from_numpy(is_simulated), torch.zeros(2, requires_grad=True)

    layers = {}
    for name, (before, after) in zip(
        network.LAYERS, pairwise((inputs.shape[1], *UNITS, 1)), strict=True
    ):
        for part, rows in ("weight", before), ("bias", 1):
            start = (2 * torch.rand(MEMBERS, rows, after) - 1) / before**0.5
            layers[f"{name}.{part}"] = start.requires_grad_()
    optimiser = torch.optim.AdamW([*layers.values(), regularity], weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=STEPS)
    drawn = rng.choice(len(share), STEPS * BATCH, p=share / share.sum())
    orders = np.array([rng.permutation(drawn) for _ in range(MEMBERS)])
    for rows in torch.from_numpy(orders).split(BATCH, dim=1):
        values = inputs[rows]
        for name in network.LAYERS:
            values = torch.baddbmm(layers[f"{name}.bias"], values, layers[f"{name}.weight"])
            values = values if name == network.LAYERS[-1] else functional.silu(values)
        logits = values[..., 0]
        logits = logits + simulated[rows] * (regularity[0] + regularity[1] * logits)
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, targets[rows], weights[rows]).backward()
        optimiser.step()
        schedule.step()
    return scaling | {name: values.detach().numpy() for name, values in layers.items()}


def _is_among(users: np.ndarray, chosen: Collection[str]) -> np.ndarray:
    return np.array([user in chosen for user in users])


def validate(sets: dict[str, Examples]) -> None:
    """Print each set's loss on every fifth user, who is not trained on."""
    held_out = {user for x in sets.values() for user in sorted(set(x.user))[::5]}
    weights = train(sets, held_out)
    for name, examples in sets.items():
        signals, came, weight, _ = (x[_is_among(examples.user, held_out)] for x in examples)
        chance = network.predict(weights, signals)
        loss = -np.average(np.log(np.where(came, chance, 1 - chance)), weights=weight)
        print(f"{name}: log loss {loss:.4f} on held-out users")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with checkins/ and gps/")
    parser.add_argument("--validate", action="store_true", help="print losses, and write nothing")
    given = parser.parse_args()
    found = all_examples(given.data)
    if given.validate:
        validate(found)
    else:
        save_file(train(found), Path(network.__file__).with_name(network.WEIGHTS_FILE))
