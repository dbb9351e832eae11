"""Runs a GPU kernel's own IR on the host, with every access checked. It needs Linux, for `makecontext`.

Each thread of a block is a fibre that runs until its next barrier. They take turns, forwards and then backwards, so
that a missing barrier shows.

A device address is an allocation's number and an offset, in bits that no host address has. Host code that reads one
crashes, and a number is never used twice.
"""

import ctypes
import re
from ctypes import c_int64, c_void_p

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir

from restride.kernels.cpu import cpu_class
from restride.kernels.cuda import GLOBAL, NAME, SHARED, THREADS
from restride.kernels.simd import I64

OFFSET_BITS, FIRST_ADDRESS, MOST_ALLOCATIONS = 36, 1 << 60, 1 << 20
FAULTS = None, "CUDA_ERROR_ILLEGAL_ADDRESS", "CUDA_ERROR_MISALIGNED_ADDRESS"
THREAD, BLOCK, BLOCKS, GPU, FAULT, FINISHED = range(6)

allocations = np.zeros((MOST_ALLOCATIONS, 3), np.int64)
"""The host address, the bytes and the GPU of each. Number 0 is the running block's shared memory."""

_CONTEXT_BYTES, _STACK_BYTES = 8192, 1 << 16
_state, _arguments = np.zeros(6, np.int64), np.zeros(16, np.int64)
_nowhere, _room = np.zeros(16, np.uint8), np.zeros(48 << 10, np.uint8)
_contexts, _stacks = np.zeros((THREADS + 1, _CONTEXT_BYTES // 8), np.int64), np.zeros((THREADS, _STACK_BYTES), np.uint8)
_STATE, _ALLOCATIONS, _NOWHERE, _CONTEXTS = (each.ctypes.data for each in (_state, allocations, _nowhere, _contexts))
_SCHEDULER = _CONTEXTS + THREADS * _CONTEXT_BYTES

_libc = ctypes.CDLL(None)
_switch = ctypes.CFUNCTYPE(ctypes.c_int, c_int64, c_int64)(("swapcontext", _libc))


@numba.extending.intrinsic
def _table(_context, address):
    return numba.types.CPointer(numba.int64)(numba.int64), lambda _c, b, _s, given: b.inttoptr(
        given[0], I64.as_pointer()
    )


@numba.cfunc("i8(i8, i8, i8, i8)")
def _on_host(address, nbytes, alignment, space):
    state, allocation = _table(_STATE), _table(_ALLOCATIONS)
    number, offset = (address - FIRST_ADDRESS) >> OFFSET_BITS, address & (1 << OFFSET_BITS) - 1
    if space == SHARED:
        number, offset = 0, address
    is_ours = space == SHARED or (0 < number < MOST_ALLOCATIONS and allocation[3 * number + 2] == state[GPU])
    if not (is_ours and 0 <= offset <= allocation[3 * number + 1] - nbytes):
        state[FAULT] = 1
    elif offset % alignment:
        state[FAULT] = 2
    else:
        return allocation[3 * number] + offset
    return _NOWHERE


@numba.cfunc("void()")
def _barrier():
    _switch(_CONTEXTS + _table(_STATE)[THREAD] * _CONTEXT_BYTES, _SCHEDULER)


def _check_accesses(function, room):
    builder = ir.IRBuilder()
    for instruction in [each for block in function.blocks for each in block.instructions]:
        if isinstance(instruction, ir.LoadInstr | ir.StoreInstr):
            builder.position_before(instruction)
            pointer, space = instruction.operands[-1], instruction.operands[-1].type.addrspace
            assert space in (GLOBAL, SHARED)
            kind = instruction.type if isinstance(instruction, ir.LoadInstr) else instruction.operands[0].type
            address = builder.ptrtoint(pointer, I64)
            address = builder.sub(address, builder.ptrtoint(room, I64)) if space == SHARED else address
            check = builder.inttoptr(I64(_on_host.address), ir.FunctionType(I64, [I64] * 4).as_pointer())
            nbytes = kind.count * kind.element.width // 8
            checked = builder.call(check, [address, I64(nbytes), I64(instruction.align), I64(space)])
            instruction.replace_usage(pointer, builder.inttoptr(checked, kind.as_pointer()))


def _canonicalise_nans(function):
    """A NaN that a GPU computes or converts has every bit set but the sign, unless it is a float64."""
    builder, instructions = ir.IRBuilder(), [each for block in function.blocks for each in block.instructions]
    for place, instruction in enumerate(instructions):
        bits = {"half": 16, "float": 32}.get(str(getattr(instruction.type, "element", "")))
        if bits and instruction.opname in ("fadd", "fsub", "fmul", "fdiv", "fpext", "fptrunc"):
            builder.position_after(instruction)
            ones = ir.VectorType(ir.IntType(bits), instruction.type.count)(
                [2 ** (bits - 1) - 1] * instruction.type.count
            )
            is_nan = builder.fcmp_unordered("uno", instruction, instruction)
            canonical = builder.select(is_nan, builder.bitcast(ones, instruction.type), instruction)
            for user in instructions[place + 1 :]:
                user.replace_usage(instruction, canonical)


def _define_intrinsics(module):
    def state(builder, field):
        return builder.inttoptr(I64(_STATE + 8 * field), I64.as_pointer())

    for function in module.functions:
        if function.name.startswith("llvm.nvvm."):
            builder = ir.IRBuilder(function.append_basic_block())
            if function.name.endswith("barrier0"):
                builder.call(builder.inttoptr(I64(_barrier.address), function.ftype.as_pointer()), [])
                builder.ret_void()
            else:
                field = {"tid": THREAD, "ctaid": BLOCK, "nctaid": BLOCKS}[function.name.split(".")[-2]]
                builder.ret(builder.trunc(builder.load(state(builder, field)), function.ftype.return_type))

    kernel = module.get_global(NAME)
    builder = ir.IRBuilder(ir.Function(module, ir.FunctionType(ir.VoidType(), []), "fibre").append_basic_block())
    places = [
        builder.inttoptr(I64(_arguments.ctypes.data + 8 * at), I64.as_pointer()) for at in range(len(kernel.args))
    ]
    builder.call(kernel, list(map(builder.load, places)))
    builder.store(builder.add(builder.load(state(builder, FINISHED)), I64(1)), state(builder, FINISHED))
    builder.ret_void()


class HostKernel:
    def __init__(self, module):
        """It changes `module`, an `ir.Module` for a GPU."""
        function, room = module.get_global(NAME), module.get_global("room")
        self.argument_count, self.shared_bytes = len(function.args), room.value_type.count
        function.calling_convention = ""
        _canonicalise_nans(function)
        _check_accesses(function, room)
        _define_intrinsics(module)
        triple, cpu, features = cpu_class()
        machine = llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=0, jit=True)
        module.triple, module.data_layout = triple, str(machine.target_data)
        self._engine = llvm.create_mcjit_compiler(
            llvm.parse_assembly(re.sub(r"llvm\.nvvm", "host", str(module))), machine
        )
        self._engine.finalize_object()
        self._fibre = self._engine.get_function_address("fibre")

    def run(self, gpu, blocks, arguments):
        """The name of the fault, if there was one."""
        _arguments[: len(arguments)], allocations[0, :2] = arguments, (_room.ctypes.data, self.shared_bytes)
        _state[[BLOCKS, GPU, FAULT]] = blocks, gpu, 0
        for block in reversed(range(blocks)):
            _room[:], _state[[BLOCK, FINISHED]], order = 0xA5, (block, 0), range(THREADS)
            for thread in order:
                context = c_void_p(_CONTEXTS + thread * _CONTEXT_BYTES)
                _libc.getcontext(context)
                # Its `uc_link`, and the start, the flags and the size of its `uc_stack`.
                _contexts[thread, 1:5] = _SCHEDULER, _stacks.ctypes.data + thread * _STACK_BYTES, 0, _STACK_BYTES
                _libc.makecontext(context, c_void_p(self._fibre), 0)
            while not _state[FINISHED]:
                for _state[THREAD] in order:
                    _switch(_SCHEDULER, _CONTEXTS + int(_state[THREAD]) * _CONTEXT_BYTES)
                order = order[::-1]
            assert _state[FINISHED] == THREADS, "some threads skipped a barrier"
        return FAULTS[_state[FAULT]]
