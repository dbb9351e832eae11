"""`load_file`, from the page cache."""

import tempfile
from pathlib import Path

import restride as rs

CASES = {"4 tensors of 64 MiB": (4, 64 << 20), "4096 tensors of 16 KiB": (4096, 16 << 10)}


class Files:
    params = (tuple(CASES),)
    param_names = ("case",)

    def setup(self, case):
        (count, nbytes), self.folder = CASES[case], tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "model.safetensors")
        rs.safetensors.save_file(dict.fromkeys(map(str, range(count)), rs.ones(nbytes // 4)), self.path)
        self.time_load_file(case)

    def teardown(self, _case):
        self.folder.cleanup()

    def time_load_file(self, _case):
        rs.safetensors.load_file(self.path)
