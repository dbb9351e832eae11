"""Mutate small valid checkpoints, and check that each loads within bounds or gets a clear error.

`python mutate.py STRUCTURE COUNT FOLDER` caps its own memory and time. The file that failed stays in FOLDER.
"""

import io
import json
import pickle
import pickletools
import random
import re
import resource
import signal
import sys
import zipfile
from argparse import Namespace
from collections import Counter, OrderedDict, defaultdict, deque
from functools import partial
from pathlib import Path

import numpy as np

import restride
from restride.safetensors import SafetensorError, load_file, save_file, save_sharded

FIXTURES = Path(__file__).parents[1] / "fixtures"
MEMORY_MARGIN = 256 << 20
CPU_SECONDS_PER_FILE = 2
EDGES = [0, 1, 2, 3, 8, 64, 255, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1, 2**62, 2**63 - 1, 2**63, 2**64 - 1]
ODD_VALUES = [*EDGES, -1, 1.0, True, None, "", "F64", "BOOL", "F4", [], [0], [1] * 65, [2**62, 4], [0, 2**62], {}]
ODD_INSTRUCTIONS = [
    *(opcode.code.encode("latin1") for opcode in pickletools.opcodes if opcode.arg is None),
    *(pickle.dumps(value, 2)[2:-1] for value in [*ODD_VALUES, (), (2**62,), (0, 0), {"neg": True}, {"conj": True}]),
    *(b"ctorch\n%s\n" % name for name in [b"DoubleStorage", b"ByteStorage", b"complex128", b"Size", b"Tensor"]),
    b"ctorch._utils\n_rebuild_parameter\n",
    b"ctorch._tensor\n_rebuild_from_type_v2\n",
    *(b"cnumpy\n%s\n" % name for name in [b"dtype", b"ndarray"]),
    *(pickle.dumps(code, 2)[2:-1] for code in ["O8", "V8", "U1", "M8", ">"]),
    b"r\xff\xff\xff\x7f",
]


def tensors():
    base = restride.from_numpy(np.arange(12, dtype=np.float32).reshape(3, 4))
    return OrderedDict(base=base, part=base[1:], newer=base.view(restride.uint16), scalar=base[1, 1], empty=base[:0])


def edit_sequence(rng, items, odd):
    """Replace, drop, repeat, swap or insert an item."""
    at, other = rng.randrange(len(items)), rng.randrange(len(items))
    match rng.randrange(6):
        case 0 | 1:
            items[at] = rng.choice(odd)
        case 2:
            del items[at]
        case 3:
            items[at:at] = items[at : at + rng.randint(1, 4)] * rng.choice([1, 2, 200])
        case 4:
            items[at], items[other] = items[other], items[at]
        case 5:
            items.insert(at, rng.choice(odd))


def edit_bytes(rng, data, at):
    """Cut the file short, or overwrite an integer field."""
    if rng.random() < 0.1:
        return data[:at]
    width = rng.choice([1, 2, 4, 8])
    old = int.from_bytes(data[at : at + width], "little")
    new = rng.choice([rng.choice(EDGES), old + rng.randint(-9, 9), old ^ 1 << rng.randrange(8 * width)])
    return data[:at] + (new % 256**width).to_bytes(width, "little") + data[at + width :]


def edit_json(rng, node):
    if not (node and isinstance(node, dict | list)) or rng.random() < 0.05:
        return rng.choice(ODD_VALUES)
    node = node.copy()
    if isinstance(node, list):
        edit_sequence(rng, node, ODD_VALUES)
    elif (key := rng.choice(list(node))) and rng.random() < 0.1:
        node[rng.choice(["__metadata__", "other", *node])] = node.pop(key)
    else:
        node[key] = edit_json(rng, node[key])
    return node


def header_mutants(rng, path):
    save_file(tensors() | {"pairs": tensors()["base"].view(restride.float4_e2m1fn_x2)}, path, {"format": "pt"})
    valid = path.read_bytes()
    end = 8 + int.from_bytes(valid[:8], "little")
    while True:
        yield edit_bytes(rng, valid, rng.randrange(rng.choice([8, end, len(valid)])))
        for _ in range(3):
            text = json.dumps(edit_json(rng, json.loads(valid[8:end]))).encode()
            yield len(text).to_bytes(8, "little") + text + valid[end:]


def checkpoint_records(protocol=2):
    state = tensors()
    state._metadata = {"": {"version": 1}}
    extras = [restride.Size([2]), restride.int8, {1, (2, "a")}, Counter("ab"), bytearray(b"\xff"), 1j]
    restride.save({"model": state, "extras": extras}, file := io.BytesIO(), pickle_protocol=protocol)
    with zipfile.ZipFile(file) as archive:
        return file.getvalue(), {name: archive.read(name) for name in archive.namelist()}


def object_records(protocol):
    record = np.zeros(2, [("a", "u1"), ("b", "f4", (2,))])
    objects = [np.float64(1), np.str_("a"), np.eye(2).T, np.zeros(1, "M8[s]"), record, np.array([None])]
    objects += Namespace(a=1), defaultdict(list, a=[]), deque([1]), restride.Placeholder("a"), restride.strided
    restride.save([objects, tensors()["base"].max(0)], file := io.BytesIO(), pickle_protocol=protocol)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(records, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, data in records.items():
            with archive.open(name, "w", force_zip64=True) as record:
                record.write(data)
    return file.getvalue()


def next_program(file):
    """The instructions of the pickle at a file's position."""
    starts = [position for _, _, position in pickletools.genops(file)]
    return [file.getvalue()[start:end] for start, end in zip(starts, [*starts[1:], file.tell()])]


def edit_program(rng, program):
    program = program.copy()
    for _ in range(rng.randint(1, 2)):
        numbers = [at for at, instruction in enumerate(program) if instruction[:1] == pickle.BININT1]
        if numbers and rng.random() < 0.4:  # a sound pickle, with another offset, size, stride or count
            program[rng.choice(numbers)] = pickle.dumps(rng.choice([*EDGES, -1, *range(13)]), 2)[2:-1]
        else:
            edit_sequence(rng, program, rng.choice([ODD_INSTRUCTIONS, program.copy()]))
    data = b"".join(program)
    return edit_bytes(rng, data, rng.randrange(len(data))) if rng.random() < 0.1 else data


def with_edited_pickles(rng, archives):
    programs = [(records, next_program(io.BytesIO(records["archive/data.pkl"]))) for records in archives]
    while True:
        records, program = rng.choice(programs)
        yield zipped(records | {"archive/data.pkl": edit_program(rng, program)})


def pickle_mutants(rng, path):
    return with_edited_pickles(rng, [checkpoint_records(protocol)[1] for protocol in (2, 5)])


def object_mutants(rng, path):
    return with_edited_pickles(rng, [object_records(protocol) for protocol in (2, 5)])


def legacy_mutants(rng, path):
    files = [io.BytesIO(stored.read_bytes()) for stored in sorted(FIXTURES.glob("legacy-*.pt"))]
    streams = [([next_program(file) for _ in range(5)], file.read()) for file in files]
    while True:
        programs, data = rng.choice(streams)
        parts = [*map(b"".join, programs), data]
        at = rng.choice([*range(6), 3, 3, 3])  # the object, most often
        parts[at] = edit_program(rng, programs[at]) if at < 5 else edit_bytes(rng, data, rng.randrange(len(data)))
        yield b"".join(parts)


def index_mutants(rng, path):
    save_sharded(tensors(), path.parent, 64)
    valid = (path.parent / "model.safetensors.index.json").read_bytes()
    names = [*json.loads(valid)["weight_map"].values(), path.name, ".", "..", "/", "a\0", "a" * 5000, "\ud800"]
    while True:
        yield edit_bytes(rng, valid, rng.randrange(len(valid)))
        yield json.dumps(edit_json(rng, json.loads(valid))).encode()
        (index := json.loads(valid))["weight_map"][rng.choice(list(tensors()))] = rng.choice(names)
        yield json.dumps(index).encode()


def zip_mutants(rng, path):
    stored, records = checkpoint_records()
    deflated = zipped(records, zipfile.ZIP_DEFLATED)
    zipfile.ZIP64_LIMIT = 1  # so that a small archive gets the directory of a huge one
    archives = stored, deflated, zipped(records), zipped(records, zipfile.ZIP_DEFLATED)
    while True:
        data = rng.choice(archives)
        headers = [found.start() for found in re.finditer(rb"PK[\x01-\x07][\x02-\x08]", data)]
        for _ in range(rng.randint(1, 3)):
            data = edit_bytes(rng, data, rng.choice(headers) + rng.randrange(90))
        yield data


MUTANTS = {
    "header": header_mutants,
    "pickle": pickle_mutants,
    "object": object_mutants,
    "zip": zip_mutants,
    "legacy": legacy_mutants,
    "index": index_mutants,
}


def check_bounds(loaded):
    pending, seen = [loaded], set()
    while pending:
        value = pending.pop()
        if isinstance(value, restride.Tensor) and value.numel():
            assert min((value.storage_offset(), *value.stride())) >= 0
            last = value.storage_offset() + sum((size - 1) * step for size, step in zip(value.shape, value.stride()))
            assert (last + 1) * value.itemsize <= len(value.untyped_storage().tolist())  # which touches every byte
        elif isinstance(value, np.ndarray | np.generic):
            assert not value.dtype.hasobject
            assert len(value.tobytes()) >= value.nbytes  # which touches every byte
        elif isinstance(value, Namespace | restride.Placeholder):
            pending.append(vars(value))
        elif isinstance(value, dict | list | tuple | set | frozenset) and id(value) not in seen:
            seen.add(id(value))
            pending += [*value, *value.values()] if isinstance(value, dict) else value


def outcome(load, path):
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_FILE)  # its signal ends the process, even inside C
    try:
        check_bounds(load(path))
    except (RuntimeError, SafetensorError, FileNotFoundError, pickle.UnpicklingError) as error:
        if not re.match("(load|load_file|safe_open|get_tensor): ", str(error)) or len(str(error)) > 4000:
            raise
        return "refused"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "loaded"


def main(structure, count, folder):
    rng, path = random.Random(0), Path(folder) / "mutant"
    mutants = MUTANTS[structure](rng, path)
    next(mutants)  # making the valid files may compile
    flags = False, True
    loaders = [partial(restride.load, mmap=mmap, weights_only=strict) for mmap in flags for strict in flags]
    if structure == "header":
        loaders += [partial(load_file, backend=backend) for backend in ("mmap", "pread")] * 2
    for tensor in tensors().values():  # compile before the caps apply
        tensor.storage()._items.clone()
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + MEMORY_MARGIN,) * 2)
    outcomes = Counter()
    for _ in range(int(count)):
        path.unlink(missing_ok=True)  # an earlier mutant may still be mapped
        path.write_bytes(next(mutants))
        outcomes[outcome(rng.choice(loaders), path)] += 1
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])
