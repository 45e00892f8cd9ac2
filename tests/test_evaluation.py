from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import passerby
from passerby import InputError, Tracks


def write_mot(path, rows):
    path.write_text("".join(f"{frame},{identity},{x},10,40,100,{rest}\n" for frame, identity, x, rest in rows))
    return path


def test_a_case_worked_by_hand(tmp_path):
    """One person for 10 frames, found as id 1 for six of them and as id 2 for three, and two false boxes."""
    truth = write_mot(tmp_path / "gt.txt", [(t, 1, 10, "1,-1,-1,-1") for t in range(1, 11)])
    found = [(t, 1 + (t > 7), 10, 1) for t in range(1, 11) if t != 7] + [(t, 3, 300, 1) for t in (1, 2)]
    scores = passerby.eval(truth, write_mot(tmp_path / "result.txt", found))["ALL"]
    association = (6 * 0.6 + 3 * 0.3) / 9
    expected = {
        "HOTA": 100 * (9 / 12 * association) ** 0.5,
        "IDF1": 100 * 12 / 21,
        "MOTA": 60,
        "Recall": 90,
        "FAF": 0.2,
    }
    assert {key: scores[key] for key in expected} == pytest.approx(expected)
    assert (scores["IDSW"], scores["Frag"], scores["MT"], scores["PT"], scores["ML"]) == (1, 0, 1, 0, 0)


@pytest.mark.parametrize(("rules", "false"), [("plain", 2), (None, 1), ("mot17", 1), ("mot20", 0)])
def test_distractors_forgive_the_boxes_on_them(rules, false, tmp_path):
    truth = write_mot(tmp_path / "gt.txt", [(1, 1, 10, "1,1,1"), (1, 2, 200, "0,7,1"), (1, 3, 400, "0,6,1")])
    result = write_mot(tmp_path / "result.txt", [(1, 1, 10, 1), (1, 2, 200, 1), (1, 3, 400, 1)])
    assert passerby.eval(truth, result, rules)["ALL"]["FAF"] == false


@given(st.permutations(range(1, 9)))
def test_names_do_not_matter(scene, names):
    scores = passerby.eval(scene.truth, replace(scene.truth, id=np.array(names)[scene.truth.id - 1]))["ALL"]
    assert (scores["HOTA"], scores["IDF1"], scores["MOTA"]) == pytest.approx((100, 100, 100))


def test_an_empty_result_scores_nothing(scene):
    scores = passerby.eval(scene.truth, Tracks.empty())["ALL"]
    assert (scores["HOTA"], scores["ML"]) == (0, 8)


def test_a_missing_result_or_a_doubled_id_is_named(sequence, tmp_path):
    with pytest.raises(InputError, match="has no result for plaza"):
        passerby.eval(sequence, tmp_path)
    with pytest.raises(InputError, match="line 2: id 1 has a second box"):
        passerby.eval(sequence, write_mot(tmp_path / "a.txt", [(1, 1, 10, 1), (1, 1, 90, 1)]))
