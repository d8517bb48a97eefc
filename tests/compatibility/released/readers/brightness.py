import cupost
import torch

for frame in cupost.attach("front"):
    tensor = torch.from_dlpack(frame)  # height x width x 4, RGBA, on the GPU
    print(frame.number, tensor[..., :3].float().mean().item())
