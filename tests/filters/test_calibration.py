"""Calibration files, the lens's further terms, and the intrinsics that an engine is to render with."""

import json
import subprocess

import numpy as np
import pytest

from rig import PREFIX, noise
from rig.engine import Refused

PINHOLE = "fx=410.5:fy=395:cx=331.2:cy=190.7:k1=-0.28:k2=0.07:p1=0.001:p2=-0.002"
OPENCV = """%YAML:1.0
---
image_width: 640
image_height: 400
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 4.1050000000000000e+02, 0., 331.2, 0., 395.,
       190.7, 0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 5
   cols: 1
   dt: d
   data: [ -0.28, 7.0e-02, 1.0e-03, -0.002, 0. ]
"""
ROS = """image_width: 640
image_height: 400
camera_name: wrist
camera_matrix:
  rows: 3
  cols: 3
  data: [410.5, 0, 331.2, 0, 395, 190.7, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.28, 0.07, 0.001, -0.002, 0]
"""
KALIBR = """cam0:
  camera_model: pinhole
  intrinsics: [410.5, 395, 331.2, 190.7]
  distortion_model: radtan
  distortion_coeffs: [-0.28, 0.07, 0.001, -0.002]
  resolution: [640, 400]
cam1:
  camera_model: pinhole
  intrinsics: [300, 301, 320, 200]
  distortion_model: equidistant
  distortion_coeffs: [-0.04, 0.02, -0.01, 0.003]
  resolution: [640, 400]
"""
PICTURE = noise(640, 400)


def saved(folder, text):
    path = folder / "camera.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize(
    "text, more, same",
    [
        (OPENCV, "", PINHOLE),
        (ROS, "", PINHOLE),
        (ROS.replace("\n", "\r\n").encode("utf-8-sig"), "", PINHOLE),
        (ROS.replace("\n", "\r"), "", PINHOLE),
        (ROS.encode("utf-16"), "", PINHOLE),
        (ROS.upper(), "", PINHOLE),
        (ROS, ":k1=-0.1", PINHOLE.replace("-0.28", "-0.1")),
        (KALIBR, ":camera=cam0", PINHOLE),
        (
            KALIBR,
            ":camera=cam1",
            "model=fisheye:fx=300:fy=301:cx=320:cy=200:k1=-0.04:k2=0.02:k3=-0.01:k4=0.003",
        ),
    ],
    ids=["OpenCV", "ROS", "Windows", "CR", "UTF-16", "capitals", "overridden", "Kalibr", "Kalibr's fisheye"],
)
def test_a_file_is_its_numbers(cpu, tmp_path, text, more, same):
    assert np.array_equal(
        cpu(f"lens:file={saved(tmp_path, text)}{more}", PICTURE), cpu(f"lens:{same}", PICTURE)
    )


def test_what_opencv_writes_is_read_and_scaled_to_the_image(cpu, tmp_path):
    cv2 = pytest.importorskip("cv2")
    storage = cv2.FileStorage(str(tmp_path / "camera.yaml"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 1280)
    storage.write("image_height", 800)
    storage.write("camera_matrix", np.array([[821, 0, 662.9], [0, 790, 381.9], [0, 0, 1]]))
    storage.write("distortion_coefficients", np.array([[-0.28, 0.07, 0.001, -0.002, 0]]))
    storage.release()
    assert np.array_equal(cpu(f"lens:file={tmp_path}/camera.yaml", PICTURE), cpu(f"lens:{PINHOLE}", PICTURE))


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "it is empty"),
        ("a: [1, 2", r"camera.yaml:\d+: this is not YAML"),
        ("<opencv_storage>", "this is XML"),
        ("[" * 100000, "not YAML"),
        ("#" * (2 << 20), "limit"),
        (ROS[: ROS.index("distortion_co")], "is it cut off"),
        (ROS.replace("410.5", "410,5"), "camera.yaml:7: .* decimal commas"),
        (ROS.replace("395", ".nan"), 'camera.yaml:7: ".nan" is not a number'),
        (ROS.replace("plumb_bob", "fov"), 'camera.yaml:8: the distortion model "fov" is not supported'),
        (KALIBR, "it has 2 cameras; choose one"),
        (KALIBR[: KALIBR.index("cam1")].replace("pinhole", "omni"), 'camera.yaml:2: the camera model "omni"'),
        (ROS.replace("\n  ", "\n\t"), "camera.yaml:5: .* indented with tabs"),
        (ROS.replace("width: ", "width:\xa0"), "no-break space"),
        (f"```yaml\n{ROS}```", "remove the lines of ```"),
    ],
    ids=range(14),
)
def test_a_bad_file_is_named_with_its_cause(cpu, tmp_path, text, cause):
    with pytest.raises(Refused, match=cause):
        cpu(f"lens:file={saved(tmp_path, text)}", PICTURE)


@pytest.mark.parametrize(
    "more", ["", ":zoom=auto", ":zoom=auto:centered=true", ":width=320:height=200:zoom=auto:centered=true"]
)
def test_rendering_with_the_printed_intrinsics_gives_opencvs_camera(engine, tmp_path, more):
    cv2 = pytest.importorskip("cv2")
    terms = [-0.2, 0.05, 0.002, -0.001, 0.01, 0.02, 0, 0, 0.004, -0.002, -0.003, 0.001, 0.03, -0.02]
    text = ROS.replace("cols: 5", "cols: 14").replace("[-0.28, 0.07, 0.001, -0.002, 0]", str(terms))
    chain = f"lens:file={saved(tmp_path, text)}{more}"
    command = [PREFIX / "bin/cupost", "intrinsics", "-f", chain, "--size", "800x500", "--json"]
    printed = json.loads(subprocess.check_output(command))
    render, result = printed["render"], printed["result"]

    y, x = np.indices((500, 800), np.float32)
    origins = engine(chain, np.stack([x, y, np.ones_like(x)], -1)).astype(float)
    assert origins.shape[:2] == (result["height"], result["width"])
    assert result["fx"] == pytest.approx(410.5 * result["width"] / 640)
    x, y, inside = np.moveaxis(origins, -1, 0)
    rays = np.stack(
        [(x - render["cx"]) / render["fx"], (y - render["cy"]) / render["fy"], np.ones_like(x)], -1
    )
    matrix = np.array([[result["fx"], 0, result["cx"]], [0, result["fy"], result["cy"]], [0, 0, 1]])
    places = cv2.projectPoints(
        rays[::3, ::3].reshape(-1, 3), np.zeros(3), np.zeros(3), matrix, np.array(terms)
    )[0]
    errors = places.reshape(*x[::3, ::3].shape, 2) - np.stack(np.indices(x.shape)[::-1], -1)[::3, ::3]
    assert np.linalg.norm(errors, axis=-1)[inside[::3, ::3] == 1].max() < 0.01
    if "auto" in more:
        assert inside.min() > 0.99, "the picture is filled"
        assert min(x.min(), y.min(), 799 - x.max(), 499 - y.max()) < 0.5, "by no more zoom than that takes"
    else:
        assert inside.min() == 0
