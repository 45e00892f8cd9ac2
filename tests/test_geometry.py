import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.multiview import camera as cam
from passerby.multiview.geometry import TwoViews, map_pixels, projection
from passerby.simulate import Camera


def camera_at(turn, height, barrel=0.0):
    return Camera((12 * np.sin(turn), -12 * np.cos(turn), height), (1, 0), barrel=barrel).parameters


turns, heights, places = st.floats(0, 6.28), st.floats(1.5, 9), st.tuples(*[st.floats(-3, 3)] * 2)


@given(turns, heights, places, st.floats(-0.2, 0.2))
def test_cameras_project_as_opencv_does_and_survive_its_form(turn, height, place, roll):
    camera = camera_at(turn, height)
    camera[cam.ROLL], camera[cam.LENS][:5] = roll, (-0.2, 0.05, 0.002, -0.001, 0.01)
    matrix, lens, rotation, shift = cam.to_opencv(camera)
    point = np.array([[*place, 1.0]])
    expected = cv2.projectPoints(point, cv2.Rodrigues(rotation)[0], shift, matrix, lens)[0][0]
    again = cam.from_opencv((640, 360), matrix, lens, rotation, shift)
    assert cam.project_points(camera, point)[0] == pytest.approx(expected, abs=1e-4)
    assert cam.project_points(again, point)[0] == pytest.approx(expected, abs=1e-4)


@given(turns, turns, heights, heights, places, st.floats(1.2, 2))
def test_a_warped_axis_is_the_person_in_the_other_view(turn, other_turn, height, other_height, place, stature):
    source, target = camera_at(turn, height, 0.1), camera_at(other_turn, other_height, 0.05)
    axis = np.array([[*place, 0], [*place, stature]])
    warped = TwoViews.of(source, target).warp_axis(*cam.project_points(source, axis)[0])
    assert warped == pytest.approx(cam.project_points(target, axis)[0], abs=0.2)


def test_the_three_quantities_obey_their_equations():
    source, target = camera_at(0.3, 4), camera_at(2, 6)
    two, (one, other) = TwoViews.of(source, target), map(projection, (source, target))
    on_ground, aloft = np.array([1.0, 2, 0, 1]), np.array([1.0, 2, 1.5, 1])
    unit = lambda vector: vector / np.linalg.norm(vector)  # noqa: E731
    assert unit(two.homography @ one @ on_ground) == pytest.approx(unit(other @ on_ground))
    assert unit(other @ aloft) @ unit(two.fundamental @ one @ aloft) == pytest.approx(0, abs=1e-9)
    assert np.linalg.det([unit(other @ on_ground), unit(other @ aloft), unit(two.vertical)]) == pytest.approx(
        0, abs=1e-9
    )


def test_between_facing_cameras_a_pixel_of_error_stays_small():
    source, target = camera_at(0, 4), camera_at(np.pi, 4)
    axis = np.array([[0.02, 0, 0], [0.02, 0, 1.75]])
    foot, head = cam.project_points(source, axis)[0]
    warped = TwoViews.of(source, target).warp_axis(foot, head + np.array([1.5, 0]))
    assert warped == pytest.approx(cam.project_points(target, axis)[0], abs=2)


def test_a_foot_above_the_horizon_has_no_place():
    assert TwoViews.of(camera_at(0, 2), camera_at(1, 4)).warp_axis(np.array([300.0, 20]), np.array([300.0, 5])) is None


def test_mapped_pixels_are_the_box_at_the_other_size():
    image = np.zeros((100, 100, 3), np.uint8)
    image[20:40, 30:50], image[40:60, 30:50] = 200, 100
    mapped = map_pixels(image, np.array([40.0, 40]), np.array([20.0, 40]), np.array([10.0, 20]))
    assert mapped.shape == (20, 10, 3) and (mapped[:10] == 200).all() and (mapped[10:] == 100).all()
