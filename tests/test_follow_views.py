from dataclasses import replace

import numpy as np
import pytest

import passerby
from passerby import InputError
from passerby.io.video_writer import write_video
from passerby.simulate import Camera, Site, Walker

HIDDEN = (range(12, 30), range(38, 56))


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Two views of one walker, who is covered in each for a while; and each view's true boxes."""
    folder = tmp_path_factory.mktemp("views")
    walker = Walker([(-1, -2.5, -1), (3, 0, 0.5), (8, 2.5, -1)])
    site = Site([walker], [Camera((0, -9, 4)), Camera((8, 3, 5), size=(480, 360))], 6)
    paths = site.write(folder, pictures=False)
    for view, path, hidden in zip(site.views, paths, HIDDEN, strict=True):
        left, top, right, bottom = view.truth.corners[hidden].T
        covered = replace(view, occluders=[(left.min() - 5, top.min() - 5, right.max() + 5, bottom.max() + 8)])
        pictures = ((n / 10, (covered if n in hidden else view).picture(n)) for n in range(60))
        write_video(path / "video.mp4", pictures, view.size, 10)
    return paths, [view.truth for view in site.views], folder / "cameras.json"


def first_box(truth):
    return truth.x[0], truth.y[0], truth.width[0], truth.height[0]


def error(rows, truth):
    return np.mean(np.abs(rows.corners - truth.corners[rows.frame]).max(axis=1) / truth.height[rows.frame])


@pytest.mark.parametrize(("method", "boxes", "most"), [("auto", 2, 0.1), ("auto", 1, 0.2), ("covariance", 2, 0.3)])
def test_one_view_carries_the_target_through_the_other_s_occlusion(clips, method, boxes, most):
    paths, truths, rig = clips
    rows = passerby.follow(paths, [first_box(truth) for truth in truths[:boxes]], rig=rig, method=method)
    for path, truth, hidden in zip(paths, truths, HIDDEN, strict=True):
        own = rows[rows.view == path.name]
        assert own.frame.tolist() == list(range(60)) and error(own, truth) < most
        assert own.lost[hidden].mean() > 0.8 or method == "covariance"


def test_the_boxes_must_be_one_or_one_for_each_view(clips):
    with pytest.raises(InputError, match="3 boxes for 2 views"):
        passerby.follow(clips[0], ["1,1,9,9"] * 3, rig=clips[2])
