import json
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import polars as pl
import pytest

import passerby
from passerby import InputError, SceneTracks
from passerby.io.video_writer import write_video
from passerby.multiview import camera as cam
from passerby.simulate import Camera, Site, Walker, courtyard


@pytest.fixture(scope="module")
def site():
    return courtyard(3, people=6, seconds=30, seed=1)


@pytest.fixture(scope="module")
def views(site, tmp_path_factory):
    return site.write(tmp_path_factory.mktemp("site"), pictures=False)


@pytest.fixture(scope="module")
def run(views, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return out, passerby.scene(views, out, detections="det", format="mot")


def shared_ids(tracks):
    return set.intersection(*(set(tracks.id[tracks.view == name]) for name in np.unique(tracks.view)))


def test_unlike_cameras_and_clocks_give_one_identity_each(site, views, run):
    out, tracks = run
    assert passerby.eval(views[0].parent, tracks)["ALL"]["IDF1"] > 93
    found = json.loads((out / "rig.json").read_text())["views"]
    assert [view["offset_s"] for view in found.values()] == pytest.approx([c.offset_s for c in site.cameras], abs=0.08)
    assert tracks.to_polars().select("view", "frame", "id").is_unique().all()


def test_ground_places_are_in_metres(site, run):
    ground = pl.read_csv(run[0] / "ground.csv").filter(pl.col("time_s").round(2) == 15).select("x", "y").to_numpy()
    true = np.vstack([site.place(walker, np.array([15.0])) for walker in range(6)])
    found, expected = (np.sort(np.linalg.norm(p[:, None] - p, axis=2), axis=None) for p in (ground, true))
    assert found == pytest.approx(expected, rel=0.05, abs=0.3)


def test_a_run_folder_and_its_mot_files_score_as_one_scene(command, views, run):
    out, tracks = run
    expected = passerby.eval(views[0].parent, tracks)["ALL"]["IDF1"]
    assert json.loads(command("eval", views[0].parent, out, "--json")[1])["ALL"]["IDF1"] == pytest.approx(
        expected, abs=0.1
    )
    for view in views:
        rows = passerby.Tracks.load(out / f"{view.name}.txt")
        replace(rows, id=rows.id + 100 * (view == views[0])).save(f"{view.name}.txt")
    apart = [
        json.loads(command("eval", views[0].parent, ".", "--json", *flag)[1])["ALL"]["IDF1"]
        for flag in ([], ["--views"])
    ]
    assert apart[0] > 85 and apart[1] < 72
    assert SceneTracks.load(out / "tracks.csv").ground_x == pytest.approx(tracks.ground_x, abs=1e-3)


def test_cameras_that_overlap_only_through_a_third(tmp_path):
    cameras = [
        Camera((x, -9, 6), (x, 0), (480, 360), focal_widths=1.2, offset_s=late)
        for x, late in ((-6, 0), (6, 2), (0, -3))
    ]
    walkers = [replace(w, path=np.array(w.path) * (1, 1.6, 0.6)) for w in courtyard(people=9, seconds=50).walkers]
    views = Site(walkers, cameras, 50).write(tmp_path, pictures=False)
    rig = passerby.calibrate(views, detections="det")
    assert [mount.offset_s for mount in rig.mounts] == pytest.approx([0, 2, -3], abs=0.15) and rig.grounds() == [
        [0, 1, 2]
    ]


def test_a_drifting_clock_is_measured(tmp_path):
    cameras = [Camera((0, -12, 4), fps=5), Camera((11, 3, 3), fps=5, offset_s=1, drift=0.003)]
    rig = passerby.calibrate(courtyard(cameras, 4, 600).write(tmp_path, pictures=False), detections="det")
    assert cam.view_time(rig.mounts[1].camera, np.array([0, 600])) == pytest.approx([1, 602.8], abs=0.1)


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        ([[(t, -7, 0), (t + 9 + t % 4, 7, 0)] for t in range(-5, 30, 3)], "straight path"),
        ([[(-9, x, y), (50, x, y)] for x, y in ((0, 0), (2, 1), (-1, 3), (-3, -2))], "hardly move"),
        ([[(0, -2, 0), (2, 0, 1)]], "too few people"),
    ],
)
def test_what_cannot_be_known_is_named_and_not_merged(tmp_path, paths, cause):
    site = Site([Walker(path) for path in paths], [Camera((2, -12, 4)), Camera((-9, 8, 5))], 30)
    with pytest.warns(UserWarning, match=cause):
        tracks = passerby.scene(site.write(tmp_path, pictures=False), detections="det")
    assert len(set(tracks.view)) == 2 and not shared_ids(tracks) and np.isnan(tracks.ground_x).all()


def test_a_view_of_another_scene_stays_apart(views, tmp_path):
    stranger = courtyard(3, people=6, seconds=30, seed=2).write(tmp_path, pictures=False)[2]
    with pytest.warns(UserWarning, match="view03: shows no place"):
        tracks = passerby.scene([*views[:2], stranger], detections="det")
    assert not shared_ids(tracks) and len(shared_ids(tracks[tracks.view != "view03"])) >= 5
    with pytest.raises(InputError, match="no two views could be placed"):
        passerby.calibrate([views[0], stranger], detections="det")


def test_a_rig_serves_other_footage_until_a_camera_is_turned(site, run, tmp_path):
    cameras = [replace(camera, offset_s=-camera.offset_s) for camera in site.cameras]
    later = courtyard(cameras, 5, 25, seed=5).write(tmp_path / "later", pictures=False)
    tracks = passerby.scene(later[::-1], rig=run[0] / "rig.json", detections="det")
    assert passerby.eval(tmp_path / "later", tracks)["ALL"]["IDF1"] > 93
    cameras[1] = replace(cameras[1], looks_at=tuple(np.add(cameras[1].looks_at, (0, 1.5))))
    turned = courtyard(cameras, 5, 25, seed=5).write(tmp_path / "turned", pictures=False)
    with pytest.warns(UserWarning, match="view02: does not fit the rig"):
        tracks = passerby.scene(turned, rig=run[0] / "rig.json", detections="det")
    assert not shared_ids(tracks) and shared_ids(tracks[tracks.view != "view02"])


def test_a_rig_of_format_1_opens(views):
    tracks = passerby.scene(views, rig=Path(__file__).parent / "fixtures/rig-format-1.json", detections="det")
    assert passerby.eval(views[0].parent, tracks)["ALL"]["IDF1"] > 93


def test_known_cameras_keep_their_own_ground(command, site, views):
    status, output = command("calibrate", *views, "--detections", "det", "--cameras", views[0].parent / "cameras.json")
    assert status == 0 and "as good as the given cameras" in output and Path("rig.png").stat().st_size > 10_000
    tracks = passerby.scene(views, rig="rig.json", detections="det")
    rows = tracks[(tracks.view == "view01") & (tracks.frame == 100)]
    true = np.vstack([site.place(walker, np.array([10.0])) for walker in range(6)])
    assert np.abs(rows.ground_x[:, None] + 1j * rows.ground_y[:, None] - true @ (1, 1j)).min(axis=1).max() < 0.2
    assert "already exists" in command("calibrate", *views, "--detections", "det")[0]


def marked_points(site):
    points = np.random.default_rng(0).uniform((-3, -3, 0.5), (3, 3, 2), (16, 3)) * np.repeat(
        [[1, 1, 0], [1, 1, 1]], 8, 0
    )
    return ["Point;View;X;Y;Ground"] + [
        f"p{n};VIEW0{view};{x:.1f};{y:.1f};{'yes' if n < 8 else 'No'}"
        for view, camera in enumerate(site.cameras, 1)
        for n, (x, y) in enumerate(cam.project_points(camera.parameters, points)[0])
    ]


def test_marked_points_calibrate_a_clip_too_short_for_the_people(site, views, tmp_path):
    (tmp_path / "points.csv").write_text("\n".join(["Marked on Monday", *marked_points(site)]))
    rig = passerby.calibrate(views, points=tmp_path / "points.csv", detections="det", end=0.5)
    assert passerby.eval(views[0].parent, passerby.scene(views, rig=rig, detections="det"))["ALL"]["IDF1"] > 93


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: [*lines, "p1;porch;1;2;yes"], "line 50: there is no view 'porch'"),
        (lambda lines: [*lines, lines[1]], "line 50: point p0 is marked twice"),
        (lambda lines: lines[:35], "view03 shares 2 ground points"),
    ],
)
def test_bad_points_are_named(site, views, tmp_path, spoil, message):
    (tmp_path / "points.csv").write_text("\n".join(spoil(marked_points(site))))
    with pytest.raises(InputError, match=message):
        passerby.calibrate(views, points=tmp_path / "points.csv", detections="det", end=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"t": [0, 900, 12000]}, "give t in metres"),
        ({"K": None}, "K is missing"),
        ({"size": [640, 640]}, "calibrate again"),
    ],
)
def test_bad_cameras_are_named(views, tmp_path, change, message):
    cameras = json.loads((views[0].parent / "cameras.json").read_text())
    (tmp_path / "cameras.json").write_text(json.dumps(cameras | {"view01": cameras["view01"] | change}))
    with pytest.raises(InputError, match=message):
        passerby.scene(views, rig=tmp_path / "cameras.json", detections="det")


def test_the_video_shows_views_with_and_without_pictures_and_a_map(command, site, views, tmp_path):
    replace(site.views[0], seconds=7).write(tmp_path / "view01")
    sources = [tmp_path / "view01", *views[1:]]
    assert (
        command(
            "scene", *sources, "--detections", "det", "--end", 7, "--rig", views[0].parent / "cameras.json", "--video"
        )[0]
        == 0
    )
    frames = [frame.to_ndarray(format="gray") for frame in av.open("runs/view01-scene/tracks.mp4").decode(video=0)]
    assert (
        frames[0].shape == (960, 1280)
        and frames[len(frames) // 2][100:400, :640].mean() > 120 > frames[-1][480:, 640:].mean() > 20
    )


def test_a_moving_camera_is_named(site, views, tmp_path):
    replace(site.views[0], seconds=4).write(tmp_path / "panned", pictures=False)
    pictures = ((frame / 10, np.roll(site.views[0].picture(frame), 3 * frame, axis=1)) for frame in range(40))
    write_video(tmp_path / "panned/video.mp4", pictures, (640, 360), 10)
    with pytest.warns(UserWarning, match="panned: the camera moves"):
        tracks = passerby.scene([tmp_path / "panned", *views[1:]], detections="det")
    assert "panned" in tracks.view and not shared_ids(tracks)
