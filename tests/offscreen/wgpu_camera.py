"""An unmodified wgpu program: it draws numbered frames into a texture and appends them to a file."""

import sys

import wgpu

WIDTH, HEIGHT, FRAMES = 320, 200, 12

SHADER = """
struct Corner { @builtin(position) place: vec4f, @location(0) @interpolate(flat) frame: u32 }

@vertex fn corner(@builtin(vertex_index) index: u32, @builtin(instance_index) frame: u32) -> Corner {
    return Corner(vec4f(f32(index & 1) * 4 - 1, f32(index & 2) * 2 - 1, 0, 1), frame);
}

@fragment fn shade(corner: Corner) -> @location(0) vec4f {
    let place = vec2u(corner.place.xy) % 256;
    return vec4f(vec4u(place, corner.frame, 255)) / 255;
}
"""


def main(path):
    adapter = next(one for one in wgpu.gpu.enumerate_adapters_sync() if one.info["backend_type"] == "Vulkan")
    device = adapter.request_device_sync()
    usage = wgpu.TextureUsage.RENDER_ATTACHMENT | wgpu.TextureUsage.COPY_SRC
    texture = device.create_texture(label="camera", size=(WIDTH, HEIGHT, 1), format="rgba8unorm", usage=usage)
    shader = device.create_shader_module(code=SHADER)
    pipeline = device.create_render_pipeline(
        layout="auto",
        vertex={"module": shader, "entry_point": "corner"},
        fragment={"module": shader, "entry_point": "shade", "targets": [{"format": "rgba8unorm"}]},
    )
    attachment = {"view": texture.create_view(), "load_op": "clear", "store_op": "store"}
    with open(path, "wb") as file:
        for frame in range(FRAMES):
            encoder = device.create_command_encoder()
            drawing = encoder.begin_render_pass(color_attachments=[attachment])
            drawing.set_pipeline(pipeline)
            drawing.draw(3, 1, 0, frame)
            drawing.end()
            device.queue.submit([encoder.finish()])
            file.write(
                device.queue.read_texture({"texture": texture}, {"bytes_per_row": WIDTH * 4}, texture.size)
            )


if __name__ == "__main__":
    main(sys.argv[1])
