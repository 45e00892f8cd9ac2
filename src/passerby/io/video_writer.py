"""H.264 in MP4, as browsers play it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from passerby.io.atomic import whole_file
from passerby.parallel import thread_limit
from passerby.tables import Array

Encode = Callable[[float, Array], None]
"""Takes a time in seconds, and an 8-bit RGB picture."""
_TICK = Fraction(1, 90_000)


def write_video(
    path: Path,
    pictures: Iterable[tuple[float, Array]],
    size: tuple[int, int],
    fps: float,
    pixel_shape: Fraction = Fraction(1),
) -> None:
    with whole_file(path) as draft, encoding(draft, size, fps, pixel_shape) as encode:
        for time_s, image in pictures:
            encode(time_s, image)


@contextmanager
def encoding(
    path: Path, size: tuple[int, int], fps: float, pixel_shape: Fraction = Fraction(1), live: bool = False
) -> Iterator[Encode]:
    """A `live` file is written in fragments, so that it plays even if it is never closed."""
    layout = {"movflags": "+frag_keyframe+empty_moov+default_base_moof" if live else "+faststart"}
    with av.open(f"file:{path.absolute()}", "w", "mp4", options=layout) as file:
        quality = {"preset": "superfast", "crf": "24", "g": "100"} if live else {"preset": "veryfast", "crf": "21"}
        stream = file.add_stream("libx264", Fraction(fps).limit_denominator(1001), options=quality)
        # 4:2:0 needs even sides.
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = size[0] + size[0] % 2, size[1] + size[1] % 2, "yuv420p"
        stream.time_base = codec.time_base = _TICK
        codec.colorspace, codec.thread_count = 6, thread_limit()  # 6 is BT.601, by which the pictures are converted
        codec.sample_aspect_ratio = pixel_shape
        first_s: float | None = None
        stamp = -1

        def encode(time_s: float, image: Array) -> None:
            nonlocal first_s, stamp
            if size != (codec.width, codec.height):
                image = np.pad(image, [(0, size[1] % 2), (0, size[0] % 2), (0, 0)], "edge")
            first_s = time_s if first_s is None else first_s
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.time_base = _TICK
            frame.pts = stamp = max(round((time_s - first_s) / _TICK), stamp + 1)
            file.mux(stream.encode(frame))

        yield encode
        file.mux(stream.encode())
