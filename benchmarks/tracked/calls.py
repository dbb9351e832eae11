"""Views, small copies, joins, arithmetic and start-up."""

import restride as rs


class _Calls:
    """Times each of `calls` on `self.x`. The first call, in `setup`, compiles its kernels."""

    param_names = ("call",)

    def setup(self, name):
        self.x, self.call = self.make(), self.calls[name]
        self.call(self.x)

    def time_call(self, _name):
        self.call(self.x)


_SMALL = {
    "view": lambda x: x.view(16, 256),
    "permute": lambda x: x.permute(1, 0),
    "expand": lambda x: x.expand(2, 64, 64),
    "row": lambda x: x[3],
    "slice": lambda x: x[1, 2:5],
    "clone": lambda x: x.clone(),
    "half": lambda x: x.half(),
    "add": lambda x: x + x,
    "sum": lambda x: x.sum(1),
    "copying reshape": lambda x: x.t().reshape(-1),
}
_LARGE = {
    "cat": lambda x: rs.cat([x, x], 1),
    "flip": lambda x: x.flip(-1),
    "roll": lambda x: x.roll((5, 7), (2, 3)),
    "repeat": lambda x: x.repeat(1, 1, 2, 2),
    "repeat_interleave": lambda x: x.repeat_interleave(2, -1),
    "stack on the last axis": lambda x: rs.stack(x.view(3, -1).unbind(), -1),
    "add": lambda x: x + x,
}


class Small(_Calls):
    calls, params = _SMALL, (tuple(_SMALL),)

    def make(self):
        return rs.ones(64, 64)


class Large(_Calls):
    calls, params = _LARGE, (tuple(_LARGE),)

    def make(self):
        return rs.ones(16, 3, 512, 512)

    def peakmem_call(self, _name):
        self.call(self.x)


class ManyRows(_Calls):
    calls, params = {"stack": rs.stack}, (("stack",),)

    def make(self):
        return [rs.ones(22) for _ in range(10_000)]


class Startup:
    script = "import restride as rs; rs.ones(64, 64, 3, dtype=rs.uint8).permute(2, 0, 1).contiguous().float()"

    def setup(self):
        exec(self.script, {})

    def timeraw_warm_cache(self):
        return self.script
