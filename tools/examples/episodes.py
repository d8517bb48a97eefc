"""Gives a pygfx camera another lens and sensor in each episode. A seed always gives the same bytes.

cupost run -c episodes.json -- python3 episodes.py
"""

import zlib

import numpy as np
import pygfx
from rendercanvas.offscreen import RenderCanvas

import cupost

renderer = pygfx.WgpuRenderer(RenderCanvas(size=(320, 240)), pixel_ratio=1)
knot = pygfx.Mesh(pygfx.torus_knot_geometry(), pygfx.MeshNormalMaterial())
camera = pygfx.PerspectiveCamera(70)
camera.local.z = 4
control, frames = cupost.control(), cupost.attach("episodes-{pid}")

for seed in (1, 2, 1):
    random = np.random.default_rng(seed)
    control.set({"lens.k1": random.uniform(-0.2, 0), "sensor_noise.full_well": random.uniform(200, 5000)})
    control.reset(seed)
    for step in range(5):
        control.step(tag=step, dt=1 / 30)
        knot.local.euler_y = step / 10
        renderer.render(knot, camera, flush=False, clear=True)
        frame = next(frames)
        print(seed, frame.tag, zlib.crc32(np.asarray(frame).tobytes()))
