"""Ready-made scenes."""

import math

import numpy as np

from passerby.simulate.scene import Scene, Walker
from passerby.tables import Array


def plaza(seed: int = 0) -> Scene:
    """14 s of people who cross, a kiosk that hides them, and a group of three. The seed varies the boxes' errors."""
    walkers = [
        Walker([(0, 30, 215), (10, 660, 225)], (205, 55, 50), (45, 50, 80)),
        Walker([(0, 610, 235), (11, -20, 205)], (50, 110, 200), (200, 190, 160), 1.06),
        Walker([(1, -20, 338), (14, 590, 300)], (240, 200, 60), (50, 50, 55)),
        Walker([(1, -58, 330), (14, 552, 292)], (70, 160, 110), (90, 65, 45), 0.94),
        Walker([(1, -96, 341), (14, 514, 303)], (235, 235, 235), (50, 80, 140), 1.03),
        Walker([(0, 480, 110), (6, 440, 190), (14, 560, 350)], (150, 70, 170), (35, 35, 40)),
        Walker([(3, 660, 320), (13, -20, 270)], (235, 130, 45), (110, 110, 120), 0.97),
        Walker([(0, 90, 120), (7, 250, 150), (9, 250, 150), (14, 110, 190)], (40, 40, 45), (150, 40, 60)),
    ]
    return Scene(walkers, 14, occluders=[(290, 115, 372, 250)], seed=seed)


def wanderer(random: np.random.Generator, times_s: Array, low: Array, span: Array, height: Array) -> Walker:
    """Someone who roams a rectangle. `height` is a person's, in the units of each axis; times are 0.5 s apart."""
    heading = random.uniform(0, 2 * np.pi) + np.cumsum(random.normal(0, 0.12, len(times_s)))
    steps = 0.5 * height * random.uniform(0.4, 0.9) * np.column_stack([np.cos(heading), np.sin(heading)])
    # Folding the path back at the borders keeps everyone in view.
    feet = low + np.abs((random.random(2) * 2 * span + np.cumsum(steps, axis=0)) % (2 * span) - span)
    shirt, trousers = ((int(r), int(g), int(b)) for r, g, b in random.integers(20, 236, (2, 3)))
    return Walker(np.column_stack([times_s, feet]).tolist(), shirt, trousers, random.uniform(0.92, 1.08))


def crowd(people: int, seconds: float, seed: int = 0, size: tuple[int, int] | None = None) -> Scene:
    """People who wander all the time. Unless `size` is given, the picture grows with their number."""
    random = np.random.default_rng(seed)
    width, height = size or (round(280 * math.sqrt(people)), round(160 * math.sqrt(people)))
    tall = 1.05 * math.sqrt(width * height / people) / 2.5
    times = np.arange(0, seconds + 1, 0.5)
    low, span = np.array([0.3, 1.2]) * tall, np.array([width - 0.6 * tall, height - 1.2 * tall])
    walkers = [wanderer(random, times, low, span, np.array([1, 0.5]) * tall) for _ in range(people)]
    return Scene(
        walkers,
        seconds,
        (width, height),
        25.0,
        (0.85 * tall, 1.15 * tall),
        false_boxes_per_frame=people / 50,
        seed=seed,
    )
