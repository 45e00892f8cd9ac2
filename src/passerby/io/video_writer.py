"""H.264 in MP4, as browsers play it."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from passerby.io.atomic import whole_file
from passerby.tables import Array

_TICK = Fraction(1, 90_000)


def write_video(path: Path, pictures: Iterable[tuple[float, Array]], size: tuple[int, int], fps: float) -> None:
    """Write 8-bit RGB pictures, each at its time in seconds from the first."""
    with (
        whole_file(path) as draft,
        av.open(f"file:{draft.absolute()}", "w", "mp4", options={"movflags": "+faststart"}) as file,
    ):
        rate = Fraction(fps).limit_denominator(1001)
        stream = file.add_stream("libx264", rate, options={"preset": "veryfast", "crf": "21"})
        # 4:2:0 needs even sides.
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = size[0] + size[0] % 2, size[1] + size[1] % 2, "yuv420p"
        stream.time_base = codec.time_base = _TICK
        codec.colorspace = 6  # BT.601, by which the pictures are converted
        first_s, stamp = None, -1
        for time_s, image in pictures:
            if size != (codec.width, codec.height):
                image = np.pad(image, [(0, size[1] % 2), (0, size[0] % 2), (0, 0)], "edge")
            first_s = time_s if first_s is None else first_s
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.time_base = _TICK
            frame.pts = stamp = max(round((time_s - first_s) / _TICK), stamp + 1)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
