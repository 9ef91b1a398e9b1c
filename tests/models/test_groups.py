import numpy as np
import pytest

from ledgertrace.models.groups import first_rows, group_numbers, sort_order, sums_by


@pytest.mark.parametrize(
    ("size", "spread", "columns"), [(0, 5, 1), (200, 5, 1), (200, 2**50, 1), (200, 5, 3)]
)
def test_groups_agree_with_a_dictionary(size, spread, columns):
    rng = np.random.default_rng(size)
    keys, values = rng.integers(-3, 4, (columns, size)) * spread, rng.integers(2**55, size=size)
    rows = list(zip(*keys.tolist(), strict=True))
    distinct = sorted(set(rows))
    assert group_numbers(*keys).tolist() == [distinct.index(row) for row in rows]
    assert first_rows(group_numbers(*keys)).tolist() == [rows.index(row) for row in distinct]
    totals = {
        key: sum(v for v, row in zip(values.tolist(), rows, strict=True) if row == key) for key in distinct
    }
    assert sums_by(values, *keys).tolist() == [totals[row] for row in rows]


@pytest.mark.parametrize("largest", [3, 10**6, 2**61])
def test_sort_order_is_a_stable_sort_by_columns(largest):
    rng = np.random.default_rng(0)
    keys = [rng.choice(rng.integers(-largest, largest, 12), 500) for _ in range(3)]
    assert sort_order(*keys).tolist() == np.lexsort(keys[::-1]).tolist()
