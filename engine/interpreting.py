"""Kernels run from their Python source, with the results of compiled ones, for use while those are being compiled."""

import ast
import ctypes
import inspect
import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numba import _helperlib
from numba.extending import is_jitted

from engine.jit import add_pair
from engine.optimal import lanes
from engine.optimal.lanes import LANES

# numba does arithmetic in 64 bits, adds booleans as integers, and divides by zero without complaint.
WIDER: dict[type, Callable[[Any], Any]] = {float: np.float64, np.bool_: bool} | dict.fromkeys(
    [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32], int
)
C_LGAMMA = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(vars(_helperlib)["c_helpers"]["lgamma"])
# These are written in LLVM's language, and so have no source to run.
INTRINSICS: dict[Any, Callable[..., Any]] = {
    add_pair: lambda target, at, *pair: np.add.at(target, [at, at + 1], pair),
    lanes.load: lambda table, at: table.reshape(-1, LANES)[at].copy(),
    lanes.store: lambda table, at, row: np.copyto(table.reshape(-1, LANES)[at], row),
    lanes.maximum: np.maximum,
    lanes.add_where: lambda row, mask, amount: row + ((mask >> np.arange(LANES) & 1) * amount).astype(row.dtype),
}


def _widened(value: Any) -> Any:
    return widen(value) if (widen := WIDER.get(type(value))) else value


def _power(base: Any, exponent: Any) -> Any:
    return base * base if exponent == 2 else base**exponent  # pow may round a square otherwise


def _shifted(number: Any, places: Any) -> Any:
    return ctypes.c_int64(number << places).value if isinstance(number, int) else number << places


def _field(owner: Any, name: str) -> Any:
    if owner is math:
        return partial(_as_in_c, name)
    return owner[name] if type(owner) is np.void else getattr(owner, name)


def _as_in_c(name: str, *numbers: Any) -> Any:
    """Python has an lgamma of its own, and raises where C gives an infinity or NaN."""
    try:
        return (C_LGAMMA if name == "lgamma" else getattr(math, name))(*numbers)
    except (ValueError, OverflowError):
        return getattr(np, name)(*numbers)


def _call(function: Callable[..., Any], *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function.__name__, ast.Load()), list(arguments), [])


class _AsCompiled(ast.NodeTransformer):
    """Rewrites what Python would do otherwise than numba: arithmetic, `math`, and `record.field`."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        left, right = _call(_widened, self.visit(node.left)), _call(_widened, self.visit(node.right))
        if isinstance(node.op, ast.Pow | ast.LShift):
            return _call(_power if isinstance(node.op, ast.Pow) else _shifted, left, right)
        return ast.BinOp(left, node.op, right)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        return ast.AugAssign(self.visit(node.target), node.op, _call(_widened, self.visit(node.value)))

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        owner, name = self.visit(node.value), ast.Constant(node.attr)
        return ast.Subscript(owner, name, node.ctx) if isinstance(node.ctx, ast.Store) else _call(_field, owner, name)


@cache
def _rewritten(kernel: Any) -> Any:
    """A plain function, which calls only plain functions."""
    function = kernel.py_func
    definition: Any = ast.parse(inspect.getsource(function)).body[0]
    definition.decorator_list = []
    names = function.__globals__ | {each.__name__: each for each in (_widened, _power, _shifted, _field)}
    for name in {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)} & names.keys():
        if callable(called := names[name]):
            names[name] = _rewritten(called) if is_jitted(called) else INTRINSICS.get(called, called)
    module = ast.fix_missing_locations(ast.Module([_AsCompiled().visit(definition)], []))
    ast.increment_lineno(module, function.__code__.co_firstlineno - 1)
    exec(compile(module, function.__code__.co_filename, "exec"), names)
    return names[function.__name__]


def _boxed(value: Any) -> Any:
    """As a compiled kernel returns it: with Python's own numbers."""
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))(map(_boxed, value))
    return value.item() if isinstance(value, np.number | np.bool_) else value


def interpret(kernel: Any, *arguments: Any) -> Any:
    """What kernel(*arguments) does, hundreds of times more slowly."""
    with np.errstate(all="ignore"):
        return _boxed(_rewritten(kernel)(*arguments))
