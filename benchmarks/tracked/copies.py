"""Layout changes and casts, into a preallocated output and into a new one."""

import restride as rs

CASES = {
    "matrix": ((4096, 4096), "float32", (1, 0), "float32"),
    "ragged matrix": ((4001, 3999), "float32", (1, 0), "float32"),
    "cached matrix": ((500, 500), "float32", (1, 0), "float32"),
    "weights to bfloat16": ((3072, 8192), "float32", (1, 0), "bfloat16"),
    "HWC to CHW": ((2160, 3840, 3), "uint8", (2, 0, 1), "uint8"),
    "3-byte pixels": ((2160, 3840, 3), "uint8", (1, 0, 2), "uint8"),
    "batch to float planes": ((64, 360, 640, 3), "uint8", (0, 3, 1, 2), "float32"),
    "short rows": ((8, 2048, 32, 64), "bfloat16", (0, 2, 1, 3), "bfloat16"),
    "six axes": ((9, 11, 13, 15, 17, 19), "float64", (5, 4, 3, 2, 1, 0), "float64"),
    "cast to float16": ((1 << 25,), "float32", (0,), "float16"),
    "cast to float8": ((1 << 25,), "bfloat16", (0,), "float8_e4m3fn"),
}


class Copies:
    params = (tuple(CASES),)
    param_names = ("case",)

    def setup(self, case):
        shape, dtype, order, self.dtype = CASES[case]
        self.source = rs.ones(shape, dtype=dtype).permute(order)
        self.target = rs.empty(self.source.shape, dtype=self.dtype).copy_(self.source)

    def time_preallocated(self, _case):
        self.target.copy_(self.source)

    def time_allocating(self, _case):
        self.source.to(self.dtype, memory_format=rs.contiguous_format)

    def peakmem_preallocated(self, _case):
        self.target.copy_(self.source)


class Convert:
    def setup(self):
        self.source = rs.ones(64, 360, 640, 3, dtype=rs.uint8).permute(0, 3, 1, 2)
        self.factor = rs.tensor([0.1, 0.2, 0.3]).view(3, 1, 1)
        self.target = rs.empty(self.source.shape)
        self.time_normalise()

    def time_normalise(self):
        rs.convert(self.source, scale=self.factor, shift=self.factor, out=self.target)

    peakmem_normalise = time_normalise
