"""The 27-node skeleton of de Amorim et al., and ST-GCN's partitions of a graph."""

import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor

from slrkit.features.layouts import LEFT_HAND, RIGHT_HAND

Partition = Literal["spatial", "distance", "uniform"]

POINTS = (
    *("neck", "right_shoulder", "right_elbow", "left_shoulder", "left_elbow"),
    *LEFT_HAND[::2],
    *RIGHT_HAND[::2],
)


def _edges() -> list[tuple[int, int]]:
    chains = []
    for side, hand in (("left", LEFT_HAND), ("right", RIGHT_HAND)):
        chains.append(["neck", f"{side}_shoulder", f"{side}_elbow", hand[0]])
        chains += [[hand[0], hand[tip - 2], hand[tip]] for tip in range(4, 21, 4)]
    return [(POINTS.index(a), POINTS.index(b)) for chain in chains for a, b in pairwise(chain)]


EDGES = tuple(_edges())


def adjacency(
    edges: Sequence[tuple[int, int]] = EDGES, partition: Partition = "spatial", *, centre: int = 0
) -> Tensor:
    """Return (P, V, V) weights of the messages from node v to node w, in P partitions.

    Each node's incoming weights, its own included, sum to 1. The spatial partitions are: the node
    itself; neighbours at least as far from `centre`; nearer neighbours.
    """
    with warnings.catch_warnings():
        # torch-geometric scripts functions as it is imported, which torch deprecates.
        warnings.simplefilter("ignore")
        from torch_geometric import utils

    links, _ = utils.add_self_loops(utils.to_undirected(torch.tensor(edges).T))
    source, target = links
    num_nodes = int(links.max()) + 1
    if partition == "spatial":
        hops = torch.zeros(num_nodes, dtype=torch.long)
        for reach in reversed(range(num_nodes)):
            hops[utils.k_hop_subgraph(centre, reach, links)[0]] = reach
        groups = (source != target).long() + (hops[source] < hops[target])
    else:
        groups = (source != target).long() * (partition == "distance")
    weights = torch.nn.functional.one_hot(groups) / utils.degree(target)[target, None]
    return utils.to_dense_adj(links, edge_attr=weights)[0].permute(2, 0, 1).contiguous()
