"""Steps a SAPIEN scene, takes its cameras' colour, depth and labels into PyTorch, and prints the times.

usage: sapien_steps.py CAMERAS [TAP]
"""

import json
import sys
import time

import sapien
import torch

import cupost


def main(count: int, tap: str | None) -> None:
    scene = sapien.Scene()
    scene.add_ground(0)
    scene.set_ambient_light([0.5, 0.5, 0.5])
    builder = scene.create_actor_builder()
    builder.add_box_visual(half_size=[0.3, 0.3, 0.3], material=[1, 0, 0])
    builder.build_kinematic().set_pose(sapien.Pose([0, 0, 0.3]))
    cameras = [scene.add_camera(f"camera{i}", 224, 224, 1.3, 0.1, 100) for i in range(count)]
    for i, camera in enumerate(cameras):
        camera.set_entity_pose(sapien.Pose([-2, 0.05 * i, 0.5]))
    reader = cupost.attach(tap, batch=count, timeout=60) if tap else None

    def step() -> list[torch.Tensor]:
        scene.step()
        scene.update_render()
        for camera in cameras:
            camera.take_picture()
        if reader:
            batch = next(reader)
            return [torch.from_dlpack(array) for array in (batch, batch.depth, batch.labels)]
        names = ("Color", "Position", "Segmentation")
        return [torch.stack([camera.get_picture_cuda(name).torch() for camera in cameras]) for name in names]

    times = []
    for _ in range(8):
        start = time.perf_counter()
        for _ in range(40):
            colour, _, labels = step()
            torch.cuda.synchronize()
        times.append(1e6 * (time.perf_counter() - start) / 40)
    red, green = colour[0, 112, 112, :2].tolist()
    if red < 2 * green or not labels[0, 112, 112].view(torch.int32).any():
        sys.exit("the box is not in the middle of the picture")
    print(json.dumps({"frame_times": times[1:]}))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None)
