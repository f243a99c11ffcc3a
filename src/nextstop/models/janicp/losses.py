"""JANICP's two losses, over the votes that `match` gives: [queries, candidates]."""

import torch
from torch import Tensor, nn


def binary_cross_entropy(votes: Tensor, targets: Tensor) -> Tensor:
    """The paper's equation 7, less the stray sigmoid in its negative term."""
    labels = nn.functional.one_hot(targets, votes.shape[1]).to(votes.dtype)
    total = nn.functional.binary_cross_entropy_with_logits(votes, labels, reduction="sum")
    return total / len(votes)


def likelihood(votes: Tensor, targets: Tensor) -> Tensor:
    """The negative log of the target's share of all votes."""
    share = votes.gather(1, targets[:, None])[:, 0] / votes.sum(1)
    return -torch.log(share + 1e-9).mean()
