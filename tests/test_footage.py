import av
import cv2
import numpy as np
import pytest

import passerby
from passerby import InputError
from passerby.io.pictures import ToneMap
from passerby.io.sources import open_source
from passerby.io.video_writer import write_video


def numbered(count):
    return [np.full((48, 64, 3), 2 * k, np.uint8) for k in range(count)]


def pictures_of(path, *span, **options):
    return list(open_source(path, **options).footage.pictures(*span))


def test_uneven_timestamps_are_kept(tmp_path):
    times = np.cumsum([0, *np.random.default_rng(0).choice([0.02, 0.05, 0.3], 30)])
    write_video(tmp_path / "a.mp4", zip(times, numbered(31), strict=True), (64, 48), 25)
    assert [picture.time_s for picture in pictures_of(tmp_path / "a.mp4")] == pytest.approx(times, abs=1e-4)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_frames_count_from_the_first_whatever_the_start(name, tmp_path):
    with av.open(tmp_path / name, "w") as file:
        stream = file.add_stream("mpeg4" if name == "a.avi" else "libx264", 10, width=64, height=48, gop_size=12)
        for image in numbered(100):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        file.mux(stream.encode())
    whole, part = pictures_of(tmp_path / name), pictures_of(tmp_path / name, 5.5, 7.0)
    assert len(whole) == 100 and [picture.frame for picture in part] == list(range(55, 70))
    assert all(p.time_s == whole[p.frame].time_s and (p.image == whole[p.frame].image).all() for p in part)


def test_a_phone_video_is_turned_upright(tmp_path):
    image = np.zeros((48, 64, 3), np.uint8)
    image[:16, :16] = 255
    write_video(path := tmp_path / "a.mp4", [(0, image)], (64, 48), 25)
    level, clockwise = (np.array(m, ">i4").tobytes() for m in ([65536, 0, 0, 0, 65536], [0, 65536, 0, -65536, 0]))
    head, marker, track = path.read_bytes().partition(b"tkhd")
    path.write_bytes(head + marker + track.replace(level, clockwise, 1))
    (picture,) = pictures_of(path)
    assert open_source(path).size == (48, 64) and picture.image[:12, -12:].min() > 200


def test_images_come_in_natural_order(tmp_path):
    for number in (10, 2, 1):
        cv2.imwrite(str(tmp_path / f"Shot {number}.PNG"), np.full((8, 8), number, np.uint8))
    assert [(p.time_s, p.image[0, 0]) for p in pictures_of(tmp_path, fps=2)] == [(0, 1), (0.5, 2), (1, 10)]


def test_sixteen_bit_thermal_keeps_its_range(tmp_path):
    frames = np.full((5, 48, 64), 29_300, np.uint16)
    frames[:, 10:40, 20:30], frames[:, 10:40, 40:50], frames[:, 0, 5] = 29_400, 29_350, 65_535
    for number, frame in enumerate(frames):
        cv2.imwrite(str(tmp_path / f"{number}.png"), frame)
    with av.open(tmp_path / "a.mkv", "w") as file:
        stream = file.add_stream("ffv1", 10, width=64, height=48, pix_fmt="gray16le")
        file.mux([packet for f in frames for packet in stream.encode(av.VideoFrame.from_ndarray(f, "gray16le"))])
    for source in (tmp_path, tmp_path / "a.mkv"):
        image = ToneMap()(pictures_of(source)[0].image, 0.0)
        assert image[20, [0, 45, 25], 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "no such file"), (b"", "is empty"), (b"not a video at all", "is not a video"), (0.6, "is cut off at")],
)
def test_a_bad_video_is_named(content, message, sequence, tmp_path):
    if isinstance(content, float):
        whole = (sequence / "video.mp4").read_bytes()
        content = whole[: int(content * len(whole))]
    if content is not None:
        (tmp_path / "walk.mp4").write_bytes(content)
    with pytest.raises(InputError, match=f"walk.mp4: {message}"):
        passerby.track(tmp_path / "walk.mp4", detector=lambda image: ([], []))


def test_boxes_of_a_longer_video_are_refused(sequence, tmp_path):
    write_video(tmp_path / "short.mp4", zip(range(3), numbered(3), strict=True), (64, 48), 1)
    with pytest.raises(InputError, match=r"has boxes for 280 frames, but .* has 3"):
        passerby.track(tmp_path / "short.mp4", detections=sequence / "det/det.txt")
