import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import passerby
from passerby import InputError, Tracks
from passerby.io.video_writer import write_video
from passerby.simulate import courtyard

DOOR = {"door": [[100, 0], [100, 200]]}
HALL = {"hall": [[100, 0], [200, 0], [200, 200], [100, 200]]}


def walks(*paths, fps=10):
    """People 50 px tall, from their seconds and the x and y of their feet."""
    parts = []
    for identity, path in enumerate(paths, 1):
        at_s, *axes = np.transpose(path)
        frame = np.arange(round(at_s[0] * fps), round(at_s[-1] * fps))
        x, y = (np.interp(frame / fps, at_s, axis) for axis in axes)
        texts = np.full(len(x), "person"), np.full(len(x), "detected")
        parts.append(
            Tracks(
                frame,
                frame / fps,
                0 * frame + identity,
                np.column_stack([x - 10, y - 50, x + 10, y]),
                0 * x + 1,
                *texts,
            )
        )
    return (tracks := Tracks.join(parts))[np.argsort(tracks.frame, kind="stable")]


def test_crossings_have_a_direction_and_a_time():
    there_and_back, beyond = [(0, 0, 100), (4, 200, 100), (8, 0, 100)], [(0, 0, 250), (4, 200, 250)]
    jitter = [(t / 2, 100 + 5 * (-1) ** t, 100) for t in range(20)]
    for line in (DOOR["door"], DOOR["door"][::-1]):
        crossings = passerby.count(walks(there_and_back, beyond, jitter), lines={"door": line}).crossings
        assert crossings.rows() == [("door", 1, pytest.approx(2), "right"), ("door", 1, pytest.approx(6), "left")]


@given(st.lists(st.floats(0, 200), min_size=2, max_size=12))
def test_crossings_alternate_and_add_up(xs):
    tracks = walks([(0, 0, 100), *((t + 1, x, 100) for t, x in enumerate(xs)), (20, 200, 100)])
    directions = passerby.count(tracks, lines=DOOR).crossings["direction"].to_list()
    assert directions == ["right", "left"] * (len(directions) // 2) + ["right"]


def test_visits_dwell_and_occupancy():
    twice, once = [(0, 0, 100), (6, 300, 100), (12, 0, 100)], [(3, 150, 50), (9, 150, 50)]
    counts = passerby.count(walks(twice, once), zones=HALL, every="5 s", start_time="2026-05-04 9:59:58")
    assert counts.zones.row(0) == ("hall", 2, 3, pytest.approx(5, abs=0.1), 2)
    assert counts.people["in_view_s"].to_list() == pytest.approx([12, 6])
    assert counts.occupancy["present"].to_list() == [1, 2, 1, 2, 1, 0]
    assert counts.intervals["clock"].to_list() == [
        f"2026-05-04T{time}" for time in ("09:59:55", "10:00:00", "10:00:05")
    ]
    assert counts.intervals["people"].to_list() == [1, 2, 2]
    assert counts.intervals["zone hall: mean present"].to_list() == pytest.approx([0, 1.2, 0.8], abs=0.05)


def test_someone_who_returns_much_later_crosses_nothing_in_between():
    tracks = walks([(0, 0, 100), (1, 0, 100), (30, 200, 100), (31, 200, 100)])
    counts = passerby.count(tracks[(tracks.time_s < 1) | (tracks.time_s >= 30)], lines=DOOR)
    assert counts.people.select("stays", "in_view_s").row(0) == (2, pytest.approx(2)) and not len(counts.crossings)


def test_ground_points_give_metres():
    points = ["0,0=0,0", "100,0=2,0", "100,100=2,2", "0,100=0,2"]
    people = passerby.count(walks([(0, 0, 100), (10, 500, 100)]), ground_points=points).people
    assert people.select("distance_m", "speed_m_per_s").row(0) == pytest.approx((9.9, 1))
    with pytest.raises(InputError, match="fit no flat ground"):
        passerby.count(walks([(0, 0, 100), (10, 500, 100)]), ground_points=[*points[:2], "100,100=0,2", "0,100=2,2"])


def test_the_group_of_three_is_found(scene):
    assert passerby.count(scene.truth).groups.select("id", "with_id").rows() == [(3, 4), (3, 5), (4, 5)]


def test_a_scene_counts_each_person_once_in_metres(tmp_path):
    site = courtyard(3, 4, 20, seed=1)
    passerby.scene(
        site.write(tmp_path, pictures=False), tmp_path / "run", rig=tmp_path / "cameras.json", detections="det"
    )
    counts = passerby.count(tmp_path / "run", zones={"all": "-20,-20,40,40"}, exclude="2")
    true = [np.linalg.norm(site.place(n, np.array([10.0])) - site.place(n, np.array([10.5]))) * 2 for n in range(4)]
    assert counts.people["id"].to_list() == [1, 3, 4] and counts.zones["people"][0] == 3
    assert counts.people["speed_m_per_s"].mean() == pytest.approx(np.mean(true), rel=0.25)


def test_the_command_reads_another_tracker_s_file_and_keeps_text_as_text(command):
    walks([(0, 0, 100), (4, 200, 100)]).save("other.txt")
    assert "give its frame rate with --fps" in command("count", "other.txt")[0]
    options = "--fps", 10, "--line", "=1+1:100,0,100,200", "--zone", "100,0,100,200"
    status, output = command("count", "other.txt", *options, "-o", "counts")
    assert status == 0 and output.startswith("1 person") and pl.read_csv("counts/lines.csv")["line"][0] == "'=1+1"
    assert json.loads(command("count", "other.txt", *options, "--json")[1])["zones"][0][
        "mean_dwell_s"
    ] == pytest.approx(2)
    assert "already exists" in command("count", "other.txt", *options, "-o", "counts")[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--line 1,2,3", "is not a line"),
        ("--line a:1,2,3,4 --line a:5,6,7,8", "given twice"),
        ("--zone 1,2", "is not a zone"),
        ("--every often", "not a length of time"),
        ("--every 15ms", "not a length of time"),
        ("--every 0.000001", "intervals; give a longer one"),
        ("--start-time noon", "is not a time"),
        ("--exclude 9", "nobody has that id"),
        ("--classes car", "its classes are person"),
        ("--regions bad.json", "has 'line'"),
    ],
)
def test_bad_options_are_one_line(command, options, message):
    walks([(0, 0, 100), (4, 200, 100)]).save("tracks.csv")
    Path("bad.json").write_text('{"line": {}, "zones": {}}')
    assert message in command("count", "tracks.csv", *options.split())[0]


def test_nobody_is_counted_as_nobody(tmp_path):
    Tracks.empty().save(tmp_path / "none.csv")
    counts = passerby.count(tmp_path / "none.csv", lines=DOOR, zones=HALL, every=5).to_json()
    assert counts["total"] == 0 and counts["zones"][0]["visits"] == 0


def test_a_moving_camera_is_refused_lines(scene, sequence, tmp_path):
    write_video(
        tmp_path / "pan.mp4", ((n / 20, np.roll(scene.picture(n), 2 * n, axis=1)) for n in range(40)), scene.size, 20
    )
    passerby.track(tmp_path / "pan.mp4", tmp_path / "run", detections=sequence / "det/det.txt", end=2, report=False)
    assert len(passerby.count(tmp_path / "run").people) > 3
    with pytest.raises(InputError, match="the camera moves"):
        passerby.count(tmp_path / "run", lines=DOOR)


def test_counts_on_pets_hold(data):
    folder, regions = (
        data / "street/PETS09-S2L1",
        json.loads((data / "street/counting.json").read_text())["PETS09-S2L1"],
    )
    true, own = (
        passerby.count(rows, **regions)
        for rows in (folder / "gt/gt.txt", passerby.track(folder, detections="detr", reentry=False))
    )
    assert len(true.people) == 19 and true.zones["mean_dwell_s"][0] == pytest.approx(15.6, abs=0.15)
    assert own.zones["mean_dwell_s"][:2].to_list() == pytest.approx(true.zones["mean_dwell_s"][:2].to_list(), rel=0.2)
    assert own.lines["crossings"].to_list() == pytest.approx(true.lines["crossings"].to_list(), rel=0.1, abs=1)
