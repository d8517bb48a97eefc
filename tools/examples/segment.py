"""A torchvision model tints the people that it finds in a live application.

cupost run -f remote:name=front:latency=1:channels=rgb:layout=nchw:dtype=float32 -- APP
python3 segment.py
"""

import torch
from torchvision.models import segmentation

import cupost

weights = segmentation.LRASPP_MobileNet_V3_Large_Weights.DEFAULT
model = segmentation.lraspp_mobilenet_v3_large(weights=weights).eval()
person = weights.meta["categories"].index("person")
normalize = weights.transforms(resize_size=None)

with torch.inference_mode():
    for frame in cupost.serve("front"):
        picture = torch.from_dlpack(frame)  # 3 x height x width, from 0 to 1
        classes = model.to(picture.device)(normalize(picture)[None])["out"][0].argmax(0)
        picture[1].lerp_(torch.ones_like(picture[1]), (classes == person) * 0.5)
        frame.commit()
