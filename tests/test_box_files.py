import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import passerby
from passerby import InputError, Tracks
from passerby.io.box_files import BoxFile
from passerby.io.target_files import is_target_file, read_target_file

from helpers import assert_same_rows, walking_boxes

ROWS = walking_boxes()
NAMED = "frame,x,y,width,height,score\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)
MOT = "".join(f"{t + 1},-1,{x + 1},{y + 1},{w},{h},{s},-1,-1,-1\n" for t, x, y, w, h, s in ROWS)
SAVED_AS = {
    "named": NAMED,
    "MOT": MOT,
    "MOT from frame 0": "".join(f"{t},-1,{x + 1},{y + 1},{w},{h},{s}\n" for t, x, y, w, h, s in ROWS),
    "MOT with spaces": MOT.replace(",", "  "),
    "MOT with a trailing separator": MOT.replace("\n", ",\n"),
    "MOT under a dated title": "2027 01 04 east door, camera 3\n" + MOT,
    "MOT unsorted": "".join(reversed(MOT.splitlines(keepends=True))),
    "corners": "Conf,Frame,X1,Y1,X2,Y2\n" + "".join(f"{s},{t},{x},{y},{x + w},{y + h}\n" for t, x, y, w, h, s in ROWS),
    "centres": "frame,cx,cy,w,h,score\n"
    + "".join(f"{t},{x + w / 2},{y + h / 2},{w},{h},{s}\n" for t, x, y, w, h, s in ROWS),
    "semicolons and decimal commas": NAMED.replace(",", ";").replace(".", ","),
    "tabs": NAMED.replace(",", "\t"),
    "Windows": "\ufeff" + NAMED.replace("\n", "\r\n"),
    "title and empty rows": "Camera 3, east door\n\n" + NAMED.replace("\n5,", "\n\n,,,,,\n5,") + "\n\n",
    "padded": NAMED.upper().replace(",", " , "),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_boxes_as_people_save_them(form, tmp_path):
    (path := tmp_path / "boxes.csv").write_bytes(SAVED_AS[form].encode())
    found = BoxFile.read(path).detections()
    rows = np.column_stack(
        [found.frame, found.corners[:, :2], found.corners[:, 2:] - found.corners[:, :2], found.score]
    )
    assert sorted(map(tuple, rows.tolist())) == ROWS


def test_parquet_gives_what_csv_does(tmp_path):
    (tmp_path / "a.csv").write_text(NAMED)
    pl.read_csv(tmp_path / "a.csv").write_parquet(tmp_path / "a.parquet")
    assert_same_rows(*(passerby.track(tmp_path / name, fps=25) for name in ("a.csv", "a.parquet")))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("40,nan,1,2,3,0.9", "line 82: the left is 'nan'"),
        ("40,1,1,-2,3,0.9", "line 82: the box has a negative width"),
        ("40,1,1,2", "line 82: the height is empty"),
        ("40,1,5,1,2,3,0.9", "line 82: has 7 values"),
        ("-1,1,1,2,3,0.9", "line 82: the frame is -1"),
        ("1e12,1,1,2,3,0.9", "line 82: the frame is 1e"),
        ("40,1e9,1,2,3,0.9", "line 82: the box has a coordinate"),
        ("40,1,1,2,3,0.9\n" * 5001, "frame 40 has over 5,000 boxes"),
    ],
    ids=range(8),
)
def test_a_bad_row_is_named(line, message, tmp_path):
    (path := tmp_path / "boxes.csv").write_text(NAMED + line)
    with pytest.raises(InputError, match=f"boxes.csv.*{message}"):
        passerby.track(path, fps=25)


def test_boxes_without_area_and_frames_with_nobody_change_nothing(tmp_path):
    (tmp_path / "a.csv").write_text(NAMED)
    (tmp_path / "b.csv").write_text(NAMED + "3,400,400,0,50,0.9\n")
    (tmp_path / "nobody.csv").write_text(NAMED.splitlines()[0])
    assert_same_rows(*(passerby.track(tmp_path / name, fps=25) for name in ("a.csv", "b.csv")))
    assert len(passerby.track(tmp_path / "nobody.csv", fps=25)) == 0


def test_a_time_column_sets_the_clock_and_its_absence_is_noted(tmp_path):
    (path := tmp_path / "a.csv").write_text(NAMED)
    with pytest.warns(UserWarning, match="30 frames/s is assumed"):
        assert passerby.track(path).time_s[-1] == pytest.approx(39 / 30)
    pl.read_csv(path).with_columns(time_s=pl.col("frame") / 10).write_csv(path)
    assert passerby.track(path).time_s[-1] == pytest.approx(3.9)


@given(
    st.text('=+-@a,;"é ', min_size=1).filter(lambda text: text == text.strip()), st.sampled_from([".csv", ".parquet"])
)
def test_tracks_survive_a_file_and_labels_stay_text(tmp_path_factory, label, suffix):
    path = tmp_path_factory.mktemp("tables") / f"tracks{suffix}"
    columns = [3], [0.125], [7], [[1.5, 2.25, 11.5, 32.25]], [0.75], [label], ["filled"]
    (tracks := Tracks(*map(np.array, columns))).save(path)
    assert_same_rows(tracks, Tracks.load(path))
    assert suffix != ".csv" or pl.read_csv(path, infer_schema=False)["class"][0][0] not in "=+-@"


@pytest.mark.parametrize("first", ["n/a", "", "#DIV/0!", "about 198"])
def test_a_bad_first_row_is_not_taken_for_a_title(first, tmp_path):
    (path := tmp_path / "groundtruth_rect.txt").write_text(f"{first},214,34,81\n197,214,34,81\n")
    with pytest.raises(InputError, match="line 1: the left is"):
        read_target_file(path)


def test_a_target_file_may_end_its_lines_in_a_separator(tmp_path):
    (path := tmp_path / "groundtruth_rect.txt").write_text("198,214,34,81,\n197,214,34,81,\n")
    assert is_target_file(path) and read_target_file(path).tolist() == [[197, 213, 231, 294], [196, 213, 230, 294]]


def test_letter_case_does_not_split_a_class(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "frame,x,y,w,h,class\n0,1,1,9,9,Person\n1,1,1,9,9,person\n2,1,1,9,9,person\n"
    )
    assert BoxFile.read(path).detections().label.tolist() == ["person"] * 3
