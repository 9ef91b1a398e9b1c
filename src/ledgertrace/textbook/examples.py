"""The published matrices and seeds, and the exact order of random draws that gives the published data."""

from bisect import bisect
from dataclasses import dataclass

import numpy as np

from ledgertrace.models import Sequences

Matrix = tuple[tuple[float, ...], ...]

ROTATION_STATES = ("Customer 0", "Customer 1", "Customer 2", "Customer 3", "Customer 4", "Cash")
ROTATION_BASELINE: Matrix = ((0.1, 0.1, 0.1, 0.1, 0.1, 0.5),) * 5 + ((0.2, 0.2, 0.2, 0.2, 0.2, 0.0),)
ROTATION_STEPS = 2000
ROTATION_SEED = 42
REPLICATE_SEEDS = range(43, 143)
ROTATION_ORDERS = range(1, 6)
LAPPING_CYCLE = (0, 1, 2, 3, 5)
LAPPING_STEPS = range(200, 1700)


def rotation(seed: int = ROTATION_SEED, *, lapping: bool = False) -> Sequences:
    """Draw the ledger of five customers and cash, with or without the rotation written over it."""
    random = np.random.RandomState(seed)
    codes = _walk(
        ROTATION_BASELINE, random.randint(len(ROTATION_STATES)), random.random(ROTATION_STEPS - 1).tolist()
    )
    if lapping:
        codes[LAPPING_STEPS.start : LAPPING_STEPS.stop] = LAPPING_CYCLE * (
            len(LAPPING_STEPS) // len(LAPPING_CYCLE)
        )
    return Sequences.from_codes(codes, states=ROTATION_STATES)


def _walk(matrix: Matrix, first: int, draws: list[float]) -> list[int]:
    """Turn uniform draws into steps exactly as NumPy's `choice` does, one call a step, but faster."""
    cumulative = np.cumsum(matrix, axis=1)
    thresholds = (cumulative / cumulative[:, -1:]).tolist()
    codes = [first]
    for draw in draws:
        codes.append(bisect(thresholds[codes[-1]], draw))
    return codes


@dataclass(frozen=True)
class ExamplePopulation:
    """Clean entities and then dirty ones, each kind following its own chain."""

    name: str
    title: str
    states: tuple[str, ...]
    clean: Matrix
    dirty: Matrix
    clean_count: int
    dirty_count: int
    steps: int
    seed: int
    focus_list: int  # how many entities the example sends for follow-up

    def draw(self) -> Sequences:
        """Regenerate the published data."""
        random, codes = np.random.default_rng(self.seed), []
        matrices = [self.clean] * self.clean_count + [self.dirty] * self.dirty_count
        for matrix in matrices:
            codes += _walk(
                matrix, int(random.integers(len(self.states))), random.random(self.steps - 1).tolist()
            )
        return Sequences.from_codes(codes, [self.steps] * len(matrices), self.states)


POPULATIONS = (
    ExamplePopulation(
        name="revenue",
        title="Revenue round trips",
        states=("Cash", "AR", "Revenue", "COGS", "Inventory"),
        clean=(
            (0.1, 0.1, 0.05, 0.05, 0.7),
            (0.6, 0.05, 0.3, 0.03, 0.02),
            (0.1, 0.7, 0.05, 0.1, 0.05),
            (0.05, 0.02, 0.03, 0.15, 0.75),
            (0.2, 0.05, 0.1, 0.55, 0.1),
        ),
        dirty=(
            (0.05, 0.05, 0.05, 0.8, 0.05),
            (0.85, 0.02, 0.1, 0.02, 0.01),
            (0.05, 0.85, 0.05, 0.03, 0.02),
            (0.05, 0.05, 0.8, 0.05, 0.05),
            (0.2, 0.2, 0.2, 0.2, 0.2),
        ),
        clean_count=480,
        dirty_count=20,
        steps=100,
        seed=42,
        focus_list=25,
    ),
    ExamplePopulation(
        name="advance",
        title="Cash advances",
        states=("mca_proceeds", "related_party", "revenue", "cash_op", "daily_holdback"),
        clean=(
            (0.05, 0.05, 0.05, 0.85, 0.0),
            (0.1, 0.3, 0.1, 0.3, 0.2),
            (0.0, 0.05, 0.15, 0.75, 0.05),
            (0.1, 0.05, 0.2, 0.45, 0.2),
            (0.3, 0.05, 0.05, 0.55, 0.05),
        ),
        dirty=(
            (0.02, 0.85, 0.05, 0.05, 0.03),
            (0.02, 0.05, 0.8, 0.1, 0.03),
            (0.02, 0.05, 0.05, 0.85, 0.03),
            (0.02, 0.05, 0.05, 0.05, 0.83),
            (0.85, 0.05, 0.02, 0.05, 0.03),
        ),
        clean_count=180,
        dirty_count=20,
        steps=80,
        seed=44,
        focus_list=30,
    ),
    ExamplePopulation(
        name="ageing",
        title="Receivables ageing",
        states=("current", "aged_30", "aged_60", "cleared"),
        clean=(
            (0.2, 0.35, 0.05, 0.4),
            (0.05, 0.2, 0.3, 0.45),
            (0.02, 0.05, 0.18, 0.75),
            (0.6, 0.1, 0.05, 0.25),
        ),
        dirty=(
            (0.02, 0.9, 0.05, 0.03),
            (0.02, 0.02, 0.9, 0.06),
            (0.02, 0.02, 0.02, 0.94),
            (0.94, 0.02, 0.02, 0.02),
        ),
        clean_count=270,
        dirty_count=30,
        steps=60,
        seed=43,
        focus_list=35,
    ),
)
