"""`interpolate`, on a photograph's layout and on a volume."""

import restride as rs

CASES = {
    "1080p to a model's input": ((1, 1080, 1920, 3), (0, 3, 1, 2), "uint8", (224, 398), "bicubic", True),
    "1080p to 4K": ((1, 1080, 1920, 3), (0, 3, 1, 2), "uint8", (2160, 3840), "bilinear", False),
    "a minute of stereo": ((1, 2, 2_646_000), (0, 1, 2), "float32", 960_000, "linear", False),
    "volume": ((1, 1, 256, 256, 256), (0, 1, 2, 3, 4), "float32", (160, 160, 160), "trilinear", False),
}


class Resizes:
    params = (tuple(CASES),)
    param_names = ("case",)

    def setup(self, case):
        shape, order, dtype, self.size, self.mode, self.antialias = CASES[case]
        self.source = rs.ones(shape, dtype=dtype).permute(order)
        self.time_interpolate(case)

    def time_interpolate(self, _case):
        rs.nn.functional.interpolate(self.source, self.size, mode=self.mode, antialias=self.antialias)

    peakmem_interpolate = time_interpolate
