import cupost
import numpy as np

with cupost.attach("front", timeout=60) as reader:
    np.save("frame.npy", np.from_dlpack(next(reader)))
