import base64
import json
import re
import shutil
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

import passerby
from passerby import InputError
from passerby.io.video_writer import write_video
from passerby.simulate import courtyard

NAME = "<img src=x onerror=alert(1)>&é 'q'"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def open_page(browser):
    faults, pages = [], []

    def opened(path, width=1200):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 900}))
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="module")
def run(sequence, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    passerby.track(shutil.copytree(sequence, folder / NAME), folder / "run", detections="det", video=True)
    return folder / "run"


def saved(page, button, path):
    with page.expect_download() as download:
        page.click(button)
    download.value.save_as(path)
    return path


@pytest.mark.parametrize("width", [1200, 360])
def test_lines_and_zones_are_drawn_and_counted(open_page, run, tmp_path, width):
    page = open_page(run / "report.html", width)
    assert page.inner_text("h1") == NAME and page.inner_text("#headline dd") == "8"
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    scale = page.locator("#shapes").bounding_box()["width"] / 640
    for button, points in (
        ("#draw-line", [(200, 50), (200, 350)]),
        ("#draw-zone", [(400, 100), (600, 100), (600, 340), (400, 100)]),
    ):
        page.click(button)
        for x, y in points:
            page.click("#shapes", position={"x": x * scale, "y": y * scale})
    page.fill("#regions input", "door")
    file = saved(page, "#save-regions", tmp_path / "regions.json")
    assert np.array(json.loads(file.read_text())["lines"]["door"]) == pytest.approx(
        np.array([[200, 50], [200, 350]]), abs=3
    )
    counts = passerby.count(run, regions=file)
    assert counts.lines["crossings"].to_list() == [3, 5] and counts.zones["zone"].to_list() == ["zone 1"]


def test_a_click_on_the_timeline_seeks_the_video(open_page, run):
    page = open_page(run / "report.html")
    page.wait_for_selector("#people img")
    picture = page.locator("#people img").nth(3)
    picture.click()
    assert page.evaluate("$('video').currentTime") == pytest.approx(float(picture.get_attribute("alt")[:-2]), abs=0.06)


def test_choices_become_corrections(open_page, run, tmp_path):
    page, doubt = open_page(run / "report.html"), json.loads((run / "run.json").read_text())["doubts"][0]
    assert page.locator(".doubt").first.locator("img").count() == 2
    page.locator(".doubt").first.get_by_text("Different" if doubt["taken"] else "Same").click()
    page.fill("#name [name=one]", "6")
    page.fill("#name [name=text]", "</script><b>Ann")
    page.click("#name button")
    page.fill("#cut [name=one]", "99")
    page.fill("#cut [name=at]", "3")
    page.click("#cut button")
    assert page.inner_text("#complaint") == "There is no id 99."
    file, out = saved(page, "#save-corrections", tmp_path / "corrections.json"), shutil.copytree(run, tmp_path / "run")
    tracks = passerby.track(run.parent / NAME, out, detections="det", overwrite=True, corrections=file)
    ids = [
        tracks.id[(tracks.frame == (at := end["anchor"])["frame"]) & (np.abs(tracks.x - at["box"][0]) < 0.2)][0]
        for end in doubt["ends"]
    ]
    assert (ids[0] == ids[1]) != doubt["taken"]
    again = open_page(out / "report.html")
    assert "</script><b>Ann" in again.inner_text("#people") and again.locator("#corrections li").count() == 2


def test_five_thousand_people_are_paged(open_page, tmp_path):
    frame = np.arange(5000)[:, None] * 4 + np.arange(12)
    x = np.arange(5000)[:, None] % 10 * 150 + np.arange(12)
    rows = np.column_stack(
        [frame.ravel() + 1, 0 * frame.ravel(), x.ravel(), *np.full((x.size, 4), (50, 40, 100, 0.9)).T]
    )
    np.savetxt(tmp_path / "many.txt", rows, "%g", ",")
    passerby.track(tmp_path / "many.txt", tmp_path / "run", fps=10, settings={"max_gap_s": 0.5})
    page = open_page(tmp_path / "run/report.html")
    assert page.inner_text("#page") == "1 of 100" and page.locator("*").count() < 1500
    page.fill("#search", "4321")
    assert page.locator("#people li").count() == 1


def test_a_scene_has_its_map_and_calibration(open_page, tmp_path):
    site = courtyard(2, 4, 12, seed=1)
    passerby.scene(
        site.write(tmp_path, pictures=False), tmp_path / "run", rig=tmp_path / "cameras.json", detections="det"
    )
    page = open_page(passerby.report(tmp_path / "run"), 360)
    assert (
        re.search(r"view02\s+[-+]\d\.\d\d s\s+\d+%", page.inner_text("#rig"))
        and page.evaluate("document.documentElement.scrollWidth") <= 360
    )
    page.click("#draw-zone")
    for x, y in ((2, 2), (315, 2), (315, 235), (2, 235), (2, 2)):
        page.click("#shapes", position={"x": x, "y": y})
    assert (
        passerby.count(tmp_path / "run", regions=saved(page, "#save-regions", tmp_path / "map.json")).zones["people"][0]
        == 4
    )


def detail(image):
    return np.abs(cv2.Laplacian(image.astype(np.float32), cv2.CV_32F)).mean()


def test_blur_hides_the_tracked_and_the_passers_by(tmp_path):
    texture = np.kron(
        np.random.default_rng(0).integers(0, 2, (60, 80, 1), np.uint8) * 255, np.ones((4, 4, 3), np.uint8)
    )
    write_video(tmp_path / "in.mp4", ((n / 10, texture) for n in range(20)), (320, 240), 10)
    rows = [f"{n},-1,21,41,50,120,0.9" for n in range(1, 21)] + ["1,-1,201,41,50,120,0.06"]
    (tmp_path / "boxes.txt").write_text("\n".join(rows))
    options = {"detections": tmp_path / "boxes.txt", "video": True}
    assert set(passerby.track(tmp_path / "in.mp4", tmp_path / "run", blur=True, **options).id) == {1}
    frames = [frame.to_ndarray(format="rgb24") for frame in av.open(tmp_path / "run/tracks.mp4").decode(video=0)]
    packed = re.findall(r"data:image/jpeg;base64,([^\"]+)", passerby.report(tmp_path / "run").read_text())
    backdrop, *thumbnails = (cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), 1) for text in packed)
    for image in (frames[0], frames[3], backdrop):
        assert max(detail(image[50:150, 28:62]), detail(image[50:150, 205:245])) < 8 < 50 < detail(image[190:, 100:150])
    assert len(thumbnails) == 5 and max(detail(image[8:-8, 8:-8]) for image in thumbnails) < 8
    passerby.track(tmp_path / "in.mp4", tmp_path / "clear", **options)
    with pytest.raises(InputError, match="run it again with --blur"):
        passerby.report(tmp_path / "clear", blur=True)


def test_a_report_is_made_without_a_source_that_is_gone(scene, tmp_path):
    replace(scene, seconds=1).write(tmp_path / "clip")
    passerby.track(tmp_path / "clip", tmp_path / "run", detections="det", report=False)
    shutil.rmtree(tmp_path / "clip")
    with pytest.warns(UserWarning, match="has no pictures of it"):
        assert "image/jpeg" not in passerby.report(tmp_path / "run").read_text()
