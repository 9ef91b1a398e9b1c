"""The definitions, written as plainly as possible. Data are lists of lists of codes."""

import math
from collections import Counter, defaultdict
from itertools import pairwise


def context_counts(data, depth, skip):
    """What followed each context up to `depth`, leaving out the first `skip` steps of each sequence."""
    counts = defaultdict(Counter)
    for sequence in data:
        for step in range(skip, len(sequence)):
            for length in range(min(depth, step) + 1):
                counts[tuple(sequence[step - length : step][::-1])][sequence[step]] += 1
    return dict(counts)


def likelihood(counts):
    total = sum(counts.values())
    return sum(count * math.log(count / total) for count in counts.values())


def chain_likelihood(data, order, skip):
    counts = context_counts(data, order, skip)
    return sum(likelihood(after) for context, after in counts.items() if len(context) == order)


def evidence(counts, size):
    total = sum(counts.values())
    numerator = sum(math.lgamma(count + 0.5) - math.lgamma(0.5) for count in counts.values())
    return numerator - math.lgamma(total + size / 2) + math.lgamma(size / 2)


def weighted(counts, size, depth, leaf, split, context=()):
    """The log evidence, where `leaf` and `split` are the logs of beta and 1 - beta."""
    own = evidence(counts[context], size)
    if len(context) == depth:
        return own
    children = [child for state in range(size) if (child := (*context, state)) in counts]
    below = sum(weighted(counts, size, depth, leaf, split, child) for child in children)
    low, high = sorted([leaf + own, split + below])
    return high + math.log1p(math.exp(low - high))


def best_tree(counts, size, depth, as_leaf, split, context=(), *, split_unseen=False):
    """The score and leaves of the best proper tree. `as_leaf` scores a context from its counts and length."""
    own = as_leaf(counts.get(context, {}), len(context))
    if len(context) == depth or not (context in counts or split_unseen):
        return own, [context]
    children = [
        best_tree(counts, size, depth, as_leaf, split, (*context, state), split_unseen=split_unseen)
        for state in range(size)
    ]
    below = split + math.fsum(score for score, _ in children)
    return (
        (own, [context])
        if own >= below - 1e-11
        else (below, [leaf for _, leaves in children for leaf in leaves])
    )


def divergence(child, parent, size):
    n, parent_n = sum(child.values()), sum(parent.values())
    total = 0.0
    for state in range(size):
        p = (child[state] + 0.5) / (n + 0.5 * size)
        q = ((parent[state] + 0.5) / (parent_n + 0.5 * size) * n + 0.5) / (n + 0.5 * size)
        total += p * math.log(p / q)
    return total


def suffix_tree(data, size, depth, min_count, threshold):
    counts, kept = context_counts(data, depth, 0), {()}
    for context in sorted(counts, key=len)[1:]:
        candidate = context[:-1] in kept and counts[context].total() >= min_count
        if candidate and divergence(counts[context], counts[context[:-1]], size) > threshold:
            kept.add(context)
    return sorted(kept)


def mixture_joint(sequence, weights, transitions, first_states=None):
    """The chance of a sequence and of each component together."""
    return [
        weights[k]
        * (1 if first_states is None or not sequence else first_states[k][sequence[0]])
        * math.prod(transitions[k][a][b] for a, b in pairwise(sequence))
        for k in range(len(weights))
    ]
