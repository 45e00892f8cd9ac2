"""Runs every example in the README and the docs, on small files of the names that they use."""

import re
import shlex
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import typer

import passerby
from benchmarks import long_runs, rtsp
from passerby.cli import app
from passerby.detect.detr import SCORE_SHIFT
from passerby.pipelines.finder import Finder
from passerby.simulate import courtyard

ROOT = Path(__file__).parents[1]
# tests/test_classify.py runs the examples of classify.md, and the benchmarks are too long to run here.
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if page.stem not in ("classify", "benchmarks")
]


@pytest.fixture(scope="module")
def files(scene, tmp_path_factory):
    """The folder, and the simulated scene behind each video."""
    folder, walk = tmp_path_factory.mktemp("manual"), replace(scene, seconds=3.5, fps=10.0)
    walk.write(sequence := folder / "sequences/MOT17-02")
    (folder / "archive").mkdir()
    for name in ("walk.mp4", "part1.mp4", "part2.mp4"):
        shutil.copy(sequence / "video.mp4", folder / name)
    shutil.copy(sequence / "video.mp4", folder / "archive")
    for name in ("gt.txt", "other-tracker.txt", "boxes.csv"):
        walk.truth.save(folder / name)
    return folder, walk


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(sh|python)", page.read_text())], ids=lambda p: p.name
)
def test_the_examples_run(page, files, command, monkeypatch, tmp_path):
    (folder, walk), text = files, page.read_text()
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    scenes = {}
    if "door.mp4" in text:
        site = courtyard(3, 6, 14, seed=3)
        site = replace(site, cameras=[replace(camera, fps=4, offset_s=0) for camera in site.cameras])
        for name, view, path in zip(("door", "hall", "yard"), site.views, site.write(tmp_path / "site"), strict=True):
            scenes[shutil.copy(path / "video.mp4", tmp_path / f"{name}.mp4").name] = view

    def find(self, frame, image, look):
        """The simulator's boxes stand in for the model's."""
        shown = scenes.get(self.source.path.name, walk)
        found = shown.detections.between(frame % shown.frame_count, frame % shown.frame_count)
        return replace(
            found, frame=0 * found.frame + frame, score=1 / (1 + (1 / found.score - 1) / np.exp(SCORE_SHIFT))
        )

    monkeypatch.setattr(Finder, "find", find)
    if "runs/walk " in text and "passerby track walk.mp4 --video" not in text:
        command("track", "walk.mp4")
    found = walk.detections.between(0, 0)
    names = {"passerby": passerby, "image": walk.picture(0), "next_image": walk.picture(1)}
    names |= {
        "my_detector": lambda image: (found.corners, found.score),
        "my_frames": lambda: ((n / 10, walk.picture(n)) for n in range(5)),
    }
    Path("regions.json").write_text((re.findall(r"(?s)```json\n(.*?)```", text) or ["{}"])[0])
    with ExitStack() as stack:
        for language, block in re.findall(r"(?s)```(sh|python)\n(.*?)```", text):
            if language == "python":
                exec(block, names)
            for line in re.findall(r"(?m)^passerby (.*)", block) if language == "sh" else ():
                status, _ = command(*shlex.split(made_local(line, stack, tmp_path, walk), comments=True))
                assert status == 0, line


def made_local(line, stack, folder, walk):
    """With servers of the test's own in place of the example's, and an end to what would run for long."""
    if "rtsp://" in line:
        if not rtsp.MEDIAMTX:
            pytest.skip("mediamtx is not installed")
        host = stack.enter_context(rtsp.server(folder / "server"))
        for name in ("stream", "other"):
            clip = rtsp.write_clip(folder / f"{name}{host[-5:]}.mp4", map(walk.picture, range(10)), 10)
            stack.enter_context(rtsp.Camera(clip, f"{host}/{name}"))
        return re.sub(r"( +#.*)?$", " --end 0.5", line.replace("rtsp://user:password@camera", host), count=1)
    if "--scheduler" in line:
        line = line.replace("tcp://scheduler:8786", stack.enter_context(long_runs.cluster(folder / "dask"))[0])
    return line + " --end 0.1" * line.startswith("batch")


def test_each_command_s_help_has_an_example(command):
    group = typer.main.get_command(app)
    names = [
        [name, *([inner] if inner else [])]
        for name, one in group.commands.items()
        for inner in getattr(one, "commands", [""])
    ]
    helps = {" ".join(name): command(*name, "--help")[1] for name in names}
    assert len(helps) > 12 and [name for name, text in helps.items() if f"Example: passerby {name}" not in text] == []


def test_links_between_the_pages_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert len(links) > 30 and [link for page, link in links if not (page.parent / link).exists()] == []
