"""Rig files, and files of OpenCV cameras, which read as rigs too. docs/scene.md describes both."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from passerby.errors import InputError
from passerby.io.json_files import check_version, read_json, write_json
from passerby.multiview import camera as cam
from passerby.multiview.geometry import TwoViews, projection
from passerby.multiview.lifting import USUAL_NOISE
from passerby.multiview.rig import Mount, Rig
from passerby.tables import Array

_FORMAT_VERSION = 1
_HIGHEST_M = 150


def opencv_entry(camera: Array, metres: float = 1.0) -> dict[str, Any]:
    matrix, lens, rotation, shift = cam.to_opencv(camera)
    parts = {
        "size": camera[[cam.WIDTH, cam.HEIGHT]].astype(int),
        "K": matrix,
        "dist": lens,
        "R": rotation,
        "t": shift * metres,
    }
    return {name: values.tolist() for name, values in parts.items()}


def write_rig(rig: Rig, path: Path) -> None:
    write_json(path, rig_to_json(rig))


def rig_to_json(rig: Rig) -> dict[str, Any]:
    views = {
        mount.name: opencv_entry(mount.camera, rig.metres)
        | {"vertical_vanishing_point": _unit(projection(mount.camera)[:, 2])}
        | {"offset_s": mount.camera[cam.OFFSET], "drift": mount.camera[cam.RATE], "ground": mount.ground}
        | {"problem": mount.problem, "noise": mount.noise, "quality": mount.quality}
        for mount in rig.mounts
    }
    pairs = []
    for members in rig.grounds():
        for one, other in itertools.combinations((rig.mounts[n] for n in members), 2):
            two = TwoViews.of(one.camera, other.camera)
            matrices = {"homography": _unit(two.homography), "fundamental": _unit(two.fundamental)}
            pairs.append({"from": one.name, "to": other.name} | matrices)
    about = {"kind": "rig", "format_version": _FORMAT_VERSION, "origin": rig.origin, "height_m": rig.height_m}
    return about | {"trust": rig.trust(), "views": views, "pairs": pairs}


def _unit(matrix: Array) -> Any:
    return (matrix / max(float(np.linalg.norm(matrix)), 1e-300)).tolist()


def read_rig(path: Path, height_m: float = cam.MEAN_HEIGHT_M) -> Rig:
    """`height_m` is for a file of cameras; a rig has its own."""
    content = read_json(path)
    if not isinstance(content, dict) or not content:
        raise InputError(f"{path}: is not a rig; give a file from passerby calibrate, or each view's K, dist, R and t")
    is_rig = content.get("kind") == "rig"
    check_version(path, content, _FORMAT_VERSION)
    try:
        rig = Rig((), float(content["height_m"]), content["origin"]) if is_rig else Rig((), height_m, "cameras")
        entries = (content["views"] if is_rig else content).items()
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: is a damaged rig; calibrate again") from error
    return replace(
        rig, mounts=tuple(_mount(f"{path}, view {name}", name, entry, rig.metres) for name, entry in entries)
    )


def _mount(place: str, name: str, entry: Any, metres: float) -> Mount:
    if not isinstance(entry, Mapping):
        raise InputError(f"{place}: is not a camera; give its size, K, dist, R and t")
    entry = {key.lower(): value for key, value in entry.items()}

    def numbers(key: str, counts: Sequence[int], default: object = None, alias: str = "") -> Array:
        try:
            values = np.array(entry.get(key.lower(), entry.get(alias, default)), float).ravel()
        except (TypeError, ValueError):
            values = np.empty(0)
        if len(values) not in counts or not (np.abs(values) < 1e9).all():
            raise InputError(f"{place}: {key} is missing or wrong; give {' or '.join(map(str, counts))} numbers")
        return values

    (width, height), matrix = numbers("size", [2]), numbers("K", [9]).reshape(3, 3)
    lens, turn = numbers("dist", [4, 5, 8], [0] * 4), numbers("R", [9, 3], alias="rvec")
    rotation = cv2.Rodrigues(turn)[0] if len(turn) == 3 else turn.reshape(3, 3)
    shift = numbers("t", [3], alias="tvec")
    if min(width, height, matrix[0, 0], matrix[1, 1]) <= 0 or not np.allclose(matrix[2], (0, 0, 1)):
        raise InputError(f"{place}: size or K is wrong; give K row by row, as fx 0 cx, 0 fy cy, 0 0 1")
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) or np.linalg.det(rotation) < 0:
        raise InputError(f"{place}: R is not a rotation; give OpenCV's 3×3 matrix, or its rvec")
    if not 0 < (above := (-rotation.T @ shift)[2]) < _HIGHEST_M:
        raise InputError(
            f"{place}: is {above:.4g} above the ground; give t in metres, with the ground at z = 0 and z up"
        )
    camera = cam.from_opencv((width, height), matrix, lens, rotation, shift / metres)
    camera[[cam.OFFSET, cam.RATE]] = numbers("offset_s", [1], 0)[0], numbers("drift", [1], 0)[0]
    ground = None if entry.get("ground", 0) is None else int(numbers("ground", [1], 0)[0])
    column, row = numbers("noise", [2], USUAL_NOISE).tolist()
    quality = entry["quality"] if isinstance(entry.get("quality"), dict) else {}
    return Mount(name, camera, ground, entry.get("problem"), (column, row), quality)


def rig_for(rig: Rig, place: object, sizes: Mapping[str, tuple[float, float] | None]) -> Rig:
    """The rig's mounts for these views: by name, or else in order. Pictures may have been scaled since."""
    named = {mount.name.casefold(): mount for mount in rig.mounts}
    found = [named.get(name.casefold()) for name in sizes]
    if not all(found) and (any(found) or len(sizes) != len(rig.mounts)):
        known = ", ".join(mount.name for mount in rig.mounts)
        raise InputError(f"{place}: is of {known}, not of {', '.join(sizes)}; give those views, or calibrate these")
    mounts = []
    for (name, size), by_name, in_order in zip(sizes.items(), found, itertools.cycle(rig.mounts)):
        mount = by_name or in_order
        camera, (width, height) = mount.camera.copy(), mount.camera[[cam.WIDTH, cam.HEIGHT]]
        if size and abs(size[0] * height / (size[1] * width) - 1) > 0.01:
            shapes = f"{width:g}×{height:g}, but its pictures are {size[0]:g}×{size[1]:g}"
            raise InputError(f"{place}: has {name} at {shapes}; calibrate again")
        camera[[cam.WIDTH, cam.HEIGHT]] = size or (width, height)
        mounts.append(replace(mount, name=name, camera=camera))
    return replace(rig, mounts=tuple(mounts))
