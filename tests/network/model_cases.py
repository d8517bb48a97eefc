"""How a model that is compared with onnxruntime is declared, and parts that many of them share."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
from networks import build

ODD = (67, 45)
#: For models that take their picture apart into blocks.
EVEN = (84, 60)


@dataclasses.dataclass
class Case:
    describe: Callable
    #: The picture's width and height.
    picture: tuple = ODD
    options: dict = dataclasses.field(default_factory=dict)

    def model(self):
        return build(self.describe, **self.options)


#: Importing `operators` and `architectures` fills it.
CASES = {}


def case(describe=None, name=None, picture=ODD, **options):
    """A decorator, with or without the options of a Net."""
    if describe is None:
        return functools.partial(case, name=name, picture=picture, **options)
    CASES[name or describe.__name__] = Case(describe, picture, options)
    return describe


def around(name, middle, before=8, after=None, gain=0.25, **options):
    """A case with `middle(net, x)` between two convolutions, on `before` channels."""
    case(lambda net: net.tail(middle(net, net.head(before)), after or before, gain=gain), name, **options)


def node(name, operator, *inputs, after=None, picture=ODD, opset=19, **attributes):
    """A case around one node."""

    def middle(net, x):
        return getattr(net, operator)(x, *inputs, **attributes)

    around(name, middle, after=after, picture=picture, opset=opset)


def floats(*values):
    return np.array(values, np.float32)


def scale_and_bias(net, *shape):
    return net.uniform(0.5, 1.2, *shape), net.uniform(-0.3, 0.3, *shape)


def channels_last(net, x, middle):
    return net.Transpose(middle(net.Transpose(x, perm=[0, 2, 3, 1])), perm=[0, 3, 1, 2])
