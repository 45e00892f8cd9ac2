"""The one assignment routine: the heaviest matching of a sparse bipartite graph."""

import numpy as np
from numpy.typing import NDArray

from passerby.compiled import kernel

NONE = -1
"""Stands for 'no row' in arrays of row numbers."""


@kernel
def assign(rows: NDArray[np.int64], columns: NDArray[np.int64], gains: NDArray[np.float64]) -> NDArray[np.int64]:
    """Indices of the edges of greatest total gain that share no row and no column.

    Any row or column may stay unmatched, so an edge without gain is never chosen. This is the Hungarian method by
    shortest augmenting paths; each search sees only the columns that compete, so sparse problems take linear time.
    """
    row_count = column_count = 0
    for edge in range(len(rows)):
        row_count, column_count = max(row_count, rows[edge] + 1), max(column_count, columns[edge] + 1)
    by_row = np.full((2, row_count), NONE)
    first_edge, held = by_row[0], by_row[1]
    next_edge = np.empty(len(rows), np.int64)
    for edge in range(len(rows) - 1, -1, -1):
        if gains[edge] > 0:
            next_edge[edge], first_edge[rows[edge]] = first_edge[rows[edge]], edge
    by_column = np.full((4, column_count), NONE)
    owner, reached_by, seen_for, queue = by_column[0], by_column[1], by_column[2], by_column[3]
    price, distance = np.zeros(column_count), np.zeros(column_count)

    for root in range(row_count):
        row, base = root, 0.0
        loser, best = root, 0.0  # the cheapest way so far: leave this row unmatched
        free = NONE
        settled = queued = 0
        while True:
            edge = first_edge[row]
            while edge != NONE:
                column = columns[edge]
                cost = base - gains[edge] + price[column]
                if seen_for[column] != root:
                    seen_for[column], queue[queued] = root, column
                    distance[column], reached_by[column] = cost, edge
                    queued += 1
                elif cost < distance[column] - 1e-10:
                    distance[column], reached_by[column] = cost, edge
                edge = next_edge[edge]
            nearest = settled
            for place in range(settled + 1, queued):
                if distance[queue[place]] < distance[queue[nearest]]:
                    nearest = place
            if settled == queued or distance[queue[nearest]] >= best:
                break
            column = queue[nearest]
            queue[nearest], queue[settled] = queue[settled], column
            settled += 1
            if owner[column] == NONE:
                free, best = column, distance[column]
                break
            row = owner[column]
            base = distance[column] + gains[held[row]] - price[column]
            if base < best:
                loser, best = row, base
        for place in range(settled):
            price[queue[place]] += best - distance[queue[place]]
        if free == NONE and loser != root:
            free, held[loser] = columns[held[loser]], NONE
        while free != NONE:
            edge = reached_by[free]
            row = rows[edge]
            owner[free] = row
            free = NONE if row == root else columns[held[row]]
            held[row] = edge

    matched = 0
    for row in range(row_count):
        if held[row] != NONE:
            held[matched] = held[row]
            matched += 1
    return held[:matched]
