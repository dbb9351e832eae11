"""Tell from a file's first bytes what it is, so that the wrong kind gets an error that names it."""

import re

SIGNATURE_BYTES = 512
ZIP_MAGIC = b"PK\x03\x04"
_LEGACY_MAGIC = re.escape(0x1950A86A20F9469CFC6C.to_bytes(10, "little"))

_KINDS = (
    (rb"\Z", "it is empty"),
    (re.escape(ZIP_MAGIC), "it is a zip archive, like PyTorch's checkpoints; use restride.load"),
    (rb"version https://git-lfs", "it is a Git LFS pointer, which only stands for the data; run `git lfs pull`"),
    (
        rb"\x80.{,12}" + _LEGACY_MAGIC + rb"|.{257}ustar",
        "it is in PyTorch's legacy format, from before version 1.6, or is another tar archive; "
        "load it in PyTorch and save it again",
    ),
    (rb".{4}\0{4}\{", "it is a safetensors file; use restride.safetensors.load_file"),
    (rb"\x80[\x02-\x05]", "it is a plain pickle"),
    (rb"GGUF", "it is a GGUF file"),
    (rb"(?i)\s*<(!doctype|html)", "it is a web page, perhaps from a failed download"),
)


def identify(start: bytes) -> str:
    """A clause that says what a file with this start is, and what to do with it."""
    verdicts = (verdict for pattern, verdict in _KINDS if re.match(pattern, start, re.DOTALL))
    return next(verdicts, f"it starts with {start[:16]!r}")
