import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from passerby import boxes
from passerby.matching import assign

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(1, 12), st.integers(1, 12), st.booleans())
def test_assign_finds_the_heaviest_matching(seed, row_count, column_count, with_ties):
    random = np.random.default_rng(seed)
    table = random.normal(1, 2, (row_count, column_count)) * (random.random((row_count, column_count)) < 0.5)
    table = table.round() if with_ties else table
    rows, columns = map(np.ascontiguousarray, np.nonzero(table))
    chosen = assign(rows, columns, table[rows, columns])
    assert len(set(rows[chosen])) == len(set(columns[chosen])) == len(chosen)
    best = table.clip(0)[linear_sum_assignment(table.clip(0), maximize=True)].sum()
    assert table[rows, columns][chosen].sum() == pytest.approx(best)


@given(seeds, st.integers(0, 40), st.booleans())
def test_overlaps_equal_trying_every_pair(seed, count, in_reading_order):
    random = np.random.default_rng(seed)
    frame = np.sort(random.integers(3, size=count))
    corners = boxes.from_corner_and_size(random.uniform(1, [100, 100, 60, 60], (count, 4)))
    corners = corners[boxes.reading_order(frame, corners)] if in_reading_order else corners
    sides = np.minimum(corners[:, None, 2:], corners[:, 2:]) - np.maximum(corners[:, None, :2], corners[:, :2])
    shared, area = sides.clip(0).prod(axis=2), boxes.areas(corners)
    expected = shared / (area[:, None] + area - shared) * (frame[:, None] == frame)
    rows, columns, ious = boxes.overlaps(frame, corners, frame, corners, 0.1)
    found = np.zeros((count, count))
    found[rows, columns] = ious
    np.testing.assert_allclose(found, expected * (expected > 0.1))
