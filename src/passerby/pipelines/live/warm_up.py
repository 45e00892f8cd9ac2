"""Loading the model and the compiled code before a camera is opened, so that its first frames need not wait."""

import numpy as np

from passerby.carry.keyframes import Look
from passerby.carry.seer import Seer
from passerby.detect.instance import Example, InstanceDetector
from passerby.io.pictures import Picture
from passerby.link.window import Window
from passerby.pipelines.stopwatch import Stopwatch
from passerby.pipelines.tracking import Tracking
from passerby.simulate import plaza


def warm_up(tracking: Tracking, with_scene: bool) -> None:
    settings, scene = tracking.window.settings, plaza()
    seer, window, parcels = Seer(settings, None), Window(settings, scene.size), []
    for frame in range(24):
        picture = Picture(frame, frame / scene.fps, scene.picture(frame))
        parcels += seer.see(picture, scene.detections.between(frame, frame) if frame % 6 < 5 else None, Stopwatch())
    for parcel in (*parcels, *seer.carrier.flush()):
        window.push(*parcel)
    window.flush()
    box, nobody = scene.truth[scene.truth.frame == picture.frame].corners[0], np.empty((0, 4))
    InstanceDetector([Example(picture.image, box, nobody, 0)], settings.instance, 0).detect(picture.image, box, nobody)
    if not callable(tracking.finder.detector):
        tracking.finder.find(0, picture.image[:64, :64], Look())
    if with_scene:
        _warm_up_sharing()


def _warm_up_sharing() -> None:
    from tempfile import TemporaryDirectory

    from passerby.pipelines.scene import scene
    from passerby.simulate import courtyard

    with TemporaryDirectory() as folder:
        scene(courtyard(2, 5, 20).write(folder, pictures=False), detections="det")
