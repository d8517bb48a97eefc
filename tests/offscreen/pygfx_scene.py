"""Renders three objects of pure colours with pygfx, which knows nothing of cupost.

usage: pygfx_scene.py OUT.npz [TAP]

It saves pygfx's own z-buffers, or what the tap gives, which it reads on the thread that renders.
"""

import random
import sys

import numpy as np
import pygfx
from rendercanvas.offscreen import RenderCanvas

import cupost

WIDTH, HEIGHT, STEPS = 640, 480, 8

random.seed(0)  # pygfx draws its objects' ids at random
renderer = pygfx.WgpuRenderer(RenderCanvas(size=(WIDTH, HEIGHT)), pixel_ratio=1, ppaa="none")
shapes = {
    "#f00": pygfx.box_geometry(2, 3, 2),
    "#0f0": pygfx.sphere_geometry(1.5),
    "#00f": pygfx.box_geometry(2, 2, 2),
}
scene = pygfx.Scene()
for place, (color, shape) in enumerate(shapes.items()):
    scene.add(pygfx.Mesh(shape, pygfx.MeshBasicMaterial(color=color, pick_write=True)))
    scene.children[-1].local.position = (3.5 * (place - 1), place - 1, 0)
camera = pygfx.PerspectiveCamera(110, WIDTH / HEIGHT, depth_range=(0.5, 20))
camera.local.z = 4
reader = cupost.attach(sys.argv[2], timeout=100) if len(sys.argv) > 2 else None


def z_buffer():
    source = {"texture": renderer._blender.get_texture("depth"), "aspect": "depth-only"}
    data = renderer.device.queue.read_texture(source, {"bytes_per_row": 4 * WIDTH}, (WIDTH, HEIGHT, 1))
    return np.frombuffer(data, np.float32).reshape(HEIGHT, WIDTH)


steps = []
for step in range(STEPS):
    for mesh in scene.children:
        mesh.local.euler_y = step / 5
    renderer.render(scene, camera)
    if reader:
        frame = next(reader)
        steps.append(
            {"picture": np.array(frame), "depth": np.array(frame.depth), "labels": np.array(frame.labels)}
        )
    else:
        steps.append({"depth": z_buffer()})
assert not reader or reader.dropped == 0
ids = [mesh.id & 0xFFFF for mesh in scene.children]
np.savez(sys.argv[1], ids=ids, **{name: [step[name] for step in steps] for name in steps[0]})
