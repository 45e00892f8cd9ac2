"""What the report says, gathered as JSON for the page's script."""

import base64
import hashlib
import os
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import jinja2
import numpy as np
import polars as pl

from passerby import boxes
from passerby.analyze.passages import occupancy_between
from passerby.analyze.run import Run
from passerby.io.atomic import whole_file
from passerby.io.clock import clock_text
from passerby.io.sources import Source
from passerby.render.blur import Veil
from passerby.render.report import stills
from passerby.render.report.stages import ground_stage, stage

if TYPE_CHECKING:
    from passerby.multiview.rig import Rig

_THUMBNAILS, _MOST_A_PERSON, _MOST_PICTURED = 2500, 5, 6000
_OCCUPANCY_BARS, _ANCHORS = 240, 60_000
_SCRIPTS = ("common", "stage", "people", "corrections")
_BOX = ("x", "y", "width", "height")


def write_report(
    run: Run,
    sources: Mapping[str, Source | None],
    rig: "Rig | None",
    veils: Mapping[str, Veil],
    path: Path,
    folder: Path,
) -> None:
    """`sources` are None where they cannot be opened. `veils` hide people. The run's video, if any, is in `folder`."""
    record, stays = run.record, run.stays()
    cameras = {
        name: stills.Stills(source, run.rows_of(name), veils.get(name))
        for name, source in sources.items()
        if source and source.footage
    }
    stages = (
        [ground_stage(rig, members, run.on_ground(rig.mounts[members[0]].ground)) for members in rig.grounds()]
        if rig and run.ground is not None
        else []
    )
    stages += [_view_stage(run, about, cameras.get(about["name"])) for about in run.sources]
    people, doubts = _people(run, stays, cameras), _doubts(run, cameras)
    for camera in cameras.values():
        camera.fill(record["start_s"])
    span_s = (
        min(stays["start_s"].to_numpy().min(initial=np.inf), record["start_s"]),
        stays["end_s"].to_numpy().max(initial=record["start_s"] + 1),
    )
    mean, most = occupancy_between(stays, np.linspace(span_s[0], span_s[1], _OCCUPANCY_BARS + 1))
    data = {
        "stages": stages,
        "people": people,
        "doubts": doubts,
        "span": span_s,
        "occupancy": mean.round(2).tolist(),
        "videoStart": record.get("video_start_s", record["start_s"]),
        "corrections": record.get("corrections") or {},
    }
    headline = {"people": len(people), "most": int(most.max()), "mean_s": stays["dwell_s"].sum() / max(len(people), 1)}
    video = quote(Path(os.path.relpath(folder / "tracks.mp4", path.parent)).as_posix())
    about = {"names": [source["name"] for source in run.sources], "start": run.start and clock_text(run.start)}
    about |= {
        "video": video if "tracks.mp4" in record["files"] else None,
        "notes": record["notes"],
        "frames": record["frames"],
    }
    _render(path, data=data, rig=run.rig, **headline, **about)


def _render(path: Path, **values: Any) -> None:
    folder = files(__package__)
    script = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    template = environment.from_string((folder / "page.html").read_text("utf-8"))
    page = template.render(script=script, digest=digest, style=(folder / "page.css").read_text("utf-8"), **values)
    with whole_file(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace", newline="\n")


def _view_stage(run: Run, about: Mapping[str, Any], camera: stills.Stills | None) -> dict[str, Any]:
    name, several = about["name"], len(run.sources) > 1
    steps = run.in_picture(name)
    entry = stage(name, about["size"] or steps.place.max(axis=0, initial=100).tolist(), steps, steps.place)
    entry |= {"view": name if several else None, "moves": bool(about.get("camera_moves"))}
    if camera:
        first = about.get("first_frame", camera.rows["frame"].to_numpy()[:1].sum())
        camera.ask(int(first), stills.backdrop, entry)
    return entry


def _anchor(row: Mapping[str, Any]) -> dict[str, Any]:
    return {"frame": row["frame"], "box": [round(row[side], 1) for side in _BOX]} | (
        {"view": row["view"]} if "view" in row else {}
    )


def _corners(anchor: Mapping[str, Any]) -> np.ndarray[Any, Any]:
    return boxes.from_corner_and_size(np.array([anchor["box"]], float))[0]


def _spread(rows: pl.DataFrame, clock: str, count: int) -> pl.DataFrame:
    """Up to that many rows of each id, from the middles of equal parts of its rows."""
    part = (pl.int_range(pl.len()) * count / pl.len() + 0.5).floor().over("id")
    first = (part != part.shift().over("id")).fill_null(False) | (pl.len().over("id") == 1)
    return rows.sort("id", clock).filter(first)


def _people(run: Run, stays: pl.DataFrame, cameras: Mapping[str, stills.Stills]) -> list[dict[str, Any]]:
    spans = stays.group_by("id", maintain_order=True).agg(
        pl.concat_list(pl.col("start_s", "end_s").round(2)), pl.sum("dwell_s")
    )
    people = {
        identity: {
            "id": identity,
            "name": run.names.get(identity, ""),
            "spans": own,
            "seconds": round(seconds, 1),
            "marks": [],
        }
        for identity, own, seconds in spans.iter_rows()
    }
    seen = pl.col("origin").is_in(["filled", "projected"]).not_()
    rows, count = run.rows.filter(seen | seen.any().over("id").not_()), max(len(people), 1)
    # The page corrects by these boxes, so they are as dense as its size allows.
    for row in _spread(rows, run.clock, int(np.clip(_ANCHORS // count // 4, 2, 120))).iter_rows(named=True):
        people[row["id"]]["marks"].append([round(row[run.clock], 2), *_anchor(row).values()])
    only = run.sources[0]["name"]
    pictured = (
        rows.filter(pl.col("view").is_in(list(cameras))) if "view" in rows.columns else rows[: len(rows) * len(cameras)]
    )
    pictured = pictured.filter(pl.col("id").is_in(spans.top_k(_MOST_PICTURED, by="dwell_s")["id"].implode()))
    for row in _spread(pictured, run.clock, int(np.clip(_THUMBNAILS // count, 1, _MOST_A_PERSON))).iter_rows(
        named=True
    ):
        people[row["id"]].setdefault("thumbnails", []).append(entry := {"at": round(row[run.clock], 2)})
        cameras[row.get("view", only)].ask(row["frame"], stills.thumbnail(_corners(_anchor(row))), entry)
    return list(people.values())


def _doubts(run: Run, cameras: Mapping[str, stills.Stills]) -> list[dict[str, Any]]:
    doubts = [
        {"taken": doubt["taken"], "ends": [dict(end) for end in doubt["ends"]]}
        for doubt in run.record.get("doubts", [])
    ]
    for end in (end for doubt in doubts for end in doubt["ends"]):
        if camera := cameras.get(end["anchor"].get("view", run.sources[0]["name"])):
            camera.ask(end["anchor"]["frame"], stills.marked_crop(_corners(end["anchor"])), end)
    return doubts
