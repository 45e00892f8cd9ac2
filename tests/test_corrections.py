import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import passerby
from passerby import InputError
from passerby.io.video import VideoFile
from passerby.review.constraints import Constraints
from passerby.review.corrections import Anchor, Corrections
from passerby.review.relinking import Relinking
from passerby.simulate import courtyard


def row(tracks, identity, frame):
    return np.flatnonzero((tracks.id == identity) & (tracks.frame == frame))[0]


def corrected(tracks, **kinds):
    return Relinking(tracks, Constraints.of(Corrections(**kinds), tracks)).rows()


@pytest.mark.parametrize("answer", ["same", "different"])
def test_either_answer_undoes_a_swap(scene, answer):
    truth = scene.truth
    swapped = replace(truth, id=np.where((truth.frame > 97) & (truth.id <= 2), 3 - truth.id, truth.id))
    pair = Anchor.at(swapped, row(swapped, 1, 60)), Anchor.at(swapped, row(swapped, 2 if answer == "same" else 1, 130))
    assert (
        passerby.eval(truth, swapped)["ALL"]["IDF1"] < 92
        and passerby.eval(truth, corrected(swapped, **{answer: (pair,)}))["ALL"]["IDF1"] > 99.5
    )


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 1700), st.integers(0, 1700)), min_size=1, max_size=5))
def test_every_constraint_holds_or_is_refused(scene, answers):
    tracks = scene.truth
    pairs = {
        kind: tuple((Anchor.at(tracks, a), Anchor.at(tracks, b)) for same, a, b in answers if same == (kind == "same"))
        for kind in ("same", "different")
    }
    try:
        result = corrected(tracks, **pairs)
    except InputError:
        assume(False)
    for kind, listed in pairs.items():
        assert all((result.id[a.find(result)] == result.id[b.find(result)]) == (kind == "same") for a, b in listed)
    assert result.to_polars().select("frame", "id").is_unique().all() and len(result) > 0.9 * len(tracks)


def test_contradictions_are_named(scene):
    a, b, c, beside = (Anchor.at(scene.truth, row(scene.truth, *at)) for at in ((1, 5), (2, 150), (3, 250), (2, 5)))
    with pytest.raises(InputError, match="different 1 contradicts same 1, same 2"):
        corrected(scene.truth, same=((a, b), (b, c)), different=((c, a),))
    with pytest.raises(InputError, match=r"one person in two places, .* in frame 5"):
        corrected(scene.truth, same=((a, b), (b, beside)))


def test_corrections_by_id_outlive_the_ids_and_need_no_pictures(command, sequence, monkeypatch):
    track = "track", sequence, "--detections", "det", "--overwrite", "--no-report"
    command(*track)
    before = passerby.Tracks.load("runs/plaza/tracks.csv")
    assert command("correct", "runs/plaza", "--cut", "1@3", "--name", "2=Ann Lee")[0] == 0
    assert "has no id 99" in command("correct", "runs/plaza", "--join", "1,99")[0]
    monkeypatch.setattr(VideoFile, "pictures", None)
    assert command(*track, "--corrections", "runs/plaza/corrections.json")[0] == 0
    after = passerby.Tracks.load("runs/plaza/tracks.csv")
    assert len(set(after.id)) == len(set(before.id)) + 1 and after.time_s[after.id == 1].max() == pytest.approx(
        3, abs=0.1
    )
    assert len(passerby.count("runs/plaza", exclude="ann lee").people) == len(set(before.id))


def test_a_correction_finds_its_person_under_other_ids(sequence, tmp_path):
    first = passerby.track(sequence, tmp_path / "run", detections="det", report=False, end=6)
    late = first.id[np.argmax(first.id)]
    file = passerby.correct(tmp_path / "run", names={late: "last in"})
    second = passerby.track(sequence, tmp_path / "other", detections="det", start=3.5, end=6, corrections=file)
    ((identity, name),) = json.loads((tmp_path / "other/run.json").read_text())["names"].items()
    assert name == "last in" and second.corners[second.id == int(identity)][-1] == pytest.approx(
        first.corners[first.id == late][-1], abs=3
    )


def test_a_scene_s_cut_reaches_every_view_and_the_ground(tmp_path):
    views, options = (
        courtyard(2, 3, 12).write(tmp_path, pictures=False),
        {"detections": "det", "rig": tmp_path / "cameras.json"},
    )
    before = passerby.scene(views, tmp_path / "run", **options)
    after = passerby.scene(
        views, tmp_path / "run", overwrite=True, corrections=passerby.correct(tmp_path / "run", cut=[(1, 6)]), **options
    )
    assert after.scene_time_s[after.id == 1].max() < 6.1 and set(after.view[after.id == before.id.max() + 1]) == set(
        before.view
    )
    assert passerby.count(tmp_path / "run").people["distance_m"].null_count() == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "holds no corrections"),
        ('{"same": [[{"frame": 1}, {}]]}', "same 1: points at no box"),
        ('{"format_version": 2}', "newer passerby"),
        ('{"same": [\n[,]}', "line 2: is not JSON"),
        ('{"names": [[{"frame": 5000, "box": [1, 1, 9, 9]}, "x"]]}', "belongs to this source"),
    ],
)
def test_a_bad_file_is_one_line(sequence, tmp_path, content, message):
    (tmp_path / "fix.json").write_text(content)
    with pytest.raises(InputError, match=message):
        passerby.track(sequence / "det/det.txt", fps=20, corrections=tmp_path / "fix.json")
