"""Tell from a file's first bytes what it is, so that it gets its reader or an error that names it."""

import enum
import re

SIGNATURE_BYTES = 512
ZIP_MAGIC = b"PK\x03\x04"
LEGACY_MAGIC = 0x1950A86A20F9469CFC6C


class FileKind(enum.Enum):
    """What `load` opens, each with its start."""

    SAFETENSORS = rb".{4}\0{4}[\s{]"  # first, since the length of its header may look like anything
    ARCHIVE = re.escape(ZIP_MAGIC)
    LEGACY = rb"\x80.{,12}" + re.escape(LEGACY_MAGIC.to_bytes(10, "little"))
    INDEX = rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*\{"  # in any of JSON's encodings


_CHECKPOINT_STARTS = (
    rb'.{4}\0{4}\s*\{\s*"',
    FileKind.ARCHIVE.value + rb".{26}[^/]*/(data\.pkl|version)",  # the name of the first record
    FileKind.LEGACY.value,
)
_VERDICTS = (
    (rb"\Z", "it is empty"),
    (FileKind.ARCHIVE.value, "it is a zip archive, like PyTorch's checkpoints; use restride.load"),
    (FileKind.LEGACY.value, "it is in PyTorch's legacy format; use restride.load"),
    (FileKind.INDEX.value, "it is JSON, like the index of a sharded model, which restride.load opens by its path"),
    (rb"version https://git-lfs", "it is a Git LFS pointer, which only stands for the data; run `git lfs pull`"),
    (rb".{257}ustar", "it is a tar archive; if PyTorch 0.1 wrote it, load it in PyTorch and save it again"),
    (rb"\x80[\x02-\x05]", "it is a plain pickle"),
    (rb"GGUF", "it is a GGUF file"),
    (rb"(?i)\s*<(!doctype|html)", "it is a web page, perhaps from a failed download"),
)


def kind_of(start: bytes) -> FileKind | None:
    return next((kind for kind in FileKind if re.match(kind.value, start, re.DOTALL)), None)


def is_checkpoint(start: bytes) -> bool:
    """Stricter than `kind_of`, for a file that nobody named: it could be any zip, or any binary data."""
    return any(re.match(pattern, start, re.DOTALL) for pattern in _CHECKPOINT_STARTS)


def identify(start: bytes) -> str:
    """A clause that says what a file with this start is, and what to do with it."""
    verdicts = (verdict for pattern, verdict in _VERDICTS if re.match(pattern, start, re.DOTALL))
    return next(verdicts, f"it starts with {start[:16]!r}")
