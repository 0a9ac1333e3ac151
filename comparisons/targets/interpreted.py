"""Evaluate PyTensor graphs as NumPy calls, with nothing to compile.

That is slow for one point at a time, and about as fast as compiled code for a batch.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pymc as pm
import pytensor.scalar as ps
import pytensor.tensor as pt
from pymc.logprob.utils import local_check_parameter_to_ninf_switch
from pytensor.compile.builders import OpFromGraph
from pytensor.compile.mode import Mode
from pytensor.graph.basic import Apply
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.op import Op
from pytensor.graph.replace import vectorize_graph
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.graph.rewriting.db import RewriteDatabaseQuery
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import toposort
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import Elemwise
from scipy import special

from ..common.types import Array
from .degrees import SOLVES


def _clip(x: Array, low: Array, high: Array) -> Array:
    """Unlike NumPy's, it allows `low` above `high`, which PyMC's censoring relies on."""
    return np.where(x < low, low, np.minimum(x, high))


def _log1mexp(x: Array) -> Array:
    return np.where(x < -np.log(2), np.log1p(-np.exp(x)), np.log(-np.expm1(x)))


#: PyTensor would call these once for each element, from Python.
_ON_ARRAYS: dict[type, Callable[..., Array]] = {
    ps.Add: lambda *terms: reduce(np.add, terms),
    ps.Mul: lambda *factors: reduce(np.multiply, factors),
    ps.Cast: np.array,
    ps.Identity: np.array,
    ps.Second: lambda like, x: np.array(np.broadcast_arrays(like, x)[1]),
    ps.Clip: _clip,
    ps.math.Softplus: lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    ps.math.Log1mexp: _log1mexp,
    ps.math.TriGamma: lambda x: special.polygamma(1, x),
}


def _cholesky(a: Array, lower: bool) -> Array:
    """NaN for a matrix that is not positive definite."""
    given = a if lower else a.mT
    root = np.zeros(a.shape)
    for j in range(a.shape[-1]):
        column = given[..., j:, j] - np.einsum(
            "...ik,...k->...i", root[..., j:, :j], root[..., j, :j]
        )
        root[..., j:, j] = column / np.sqrt(column[..., :1])
    root[np.isnan(root).any((-2, -1))] = np.nan
    return root if lower else root.mT


def _solve_triangular(a: Array, b: Array, lower: bool, unit_diagonal: bool, b_ndim: int) -> Array:
    columns = b if b_ndim == 2 else b[..., None]
    x = np.zeros(np.broadcast_shapes((*a.shape[:-1], 1), columns.shape))
    size = a.shape[-1]
    for i in range(size) if lower else reversed(range(size)):
        done = slice(0, i) if lower else slice(i + 1, size)
        rest = columns[..., i, :] - np.einsum("...k,...kj->...j", a[..., i, done], x[..., done, :])
        x[..., i, :] = rest if unit_diagonal else rest / a[..., i, i, None]
    return x if b_ndim == 2 else x[..., 0]


def _alloc(axes: int, value: Array, *sizes: Array) -> Array:
    """Each of a batch, repeated to one shape. The first `axes` are the batch's."""
    batch = np.broadcast_shapes(*(x.shape[:axes] for x in (value, *sizes)))
    added = tuple(range(axes, 2 * axes + len(sizes) - value.ndim))
    return np.broadcast_to(
        np.expand_dims(value, added), (*batch, *(x.flat[0] for x in sizes))
    ).copy()


#: PyTensor would call LAPACK once for each matrix. Each takes these settings of its operation.
_ON_MATRICES: dict[str, tuple[Callable[..., Array], tuple[str, ...]]] = {
    "Cholesky": (_cholesky, ("lower",)),
    "SolveTriangular": (_solve_triangular, ("lower", "unit_diagonal", "b_ndim")),
}
SMALL_MATRIX = 24  # columns. With more, the call to LAPACK is not the cost


class _Replaced(Op):  # type: ignore[misc]
    def __init__(self, original: Any) -> None:
        self.original = original

    def perform(self, node: Any, inputs: list[Array], outputs: list[list[Any]]) -> None:
        dtype = node.outputs[0].dtype
        if isinstance(self.original.op, Elemwise) and dtype.startswith("float"):
            # Small integers would be computed in half precision.
            inputs = [x.astype(np.result_type(x, dtype), copy=False) for x in inputs]
        with np.errstate(all="ignore"):
            outputs[0][0] = np.asarray(self._compute(inputs), dtype)

    def _compute(self, inputs: list[Array]) -> Array:
        op = self.original.op
        if isinstance(op, Elemwise):
            return _ON_ARRAYS[type(op.scalar_op)](*inputs)
        if type(op.core_op).__name__ == "Alloc":
            return _alloc(op.batch_ndim(self.original), *inputs)
        function, settings = _ON_MATRICES[type(op.core_op).__name__]
        vectors = getattr(op.core_op, "b_ndim", 2) == 1
        if vectors or inputs[-1].shape[-1] <= SMALL_MATRIX:
            return function(*inputs, *(getattr(op.core_op, name) for name in settings))
        output: list[Any] = [None]
        op.perform(self.original, inputs, [output])
        return output[0]


def _as_type_of(old: Any, new: Any, node: Any) -> Any:
    """An output that does not depend on the batched inputs lacks their axes."""
    axes = node.op.batch_ndim(node)
    new = pt.atleast_Nd(new, n=old.ndim)
    if new.type.broadcastable[:axes] != old.type.broadcastable[:axes]:
        batch = pt.broadcast_shape(
            *(tuple(x.shape)[:axes] for x in node.inputs), arrays_are_shapes=True
        )
        new = pt.broadcast_to(new, (*batch, *tuple(new.shape)[axes:]))
    return old.type.filter_variable(new)


def _unfused(node: Any) -> list[Any]:
    """One operation on arrays for each step of a compound scalar one."""
    inner = node.op.scalar_op.fgraph
    arrays = dict(zip(inner.inputs, node.inputs, strict=True))
    for step in inner.toposort():
        given = [arrays[x] if x in arrays else pt.constant(x.data) for x in step.inputs]
        arrays.update(zip(step.outputs, Elemwise(step.op)(*given, return_list=True), strict=True))
    return [arrays[output] for output in inner.outputs]


def _replace(fgraph: Any, node: Any) -> list[Any] | None:
    core = getattr(node.op, "core_op", None)
    if isinstance(core, OpFromGraph):  # its parts can take whole batches
        parts = vectorize_graph(
            core.inner_outputs, dict(zip(core.inner_inputs, node.inputs, strict=True))
        )
        return [_as_type_of(old, new, node) for old, new in zip(node.outputs, parts, strict=True)]
    if type(core).__name__ == "SpecifyAssumptions":
        return list(node.inputs)
    if isinstance(getattr(node.op, "scalar_op", None), ps.Composite):
        return _unfused(node)
    if isinstance(node.op, Elemwise):
        kind = type(node.op.scalar_op)
        slow = kind in _ON_ARRAYS and (kind not in (ps.Add, ps.Mul) or len(node.inputs) > 2)
    else:
        slow = type(core).__name__ in (*_ON_MATRICES, "Alloc")
    if not slow:
        return None
    return list(Apply(_Replaced(node.clone()), node.inputs, [node.outputs[0].type()]).outputs)


#: Rewrites that only prepare a graph for a compiler, and one that PyTensor 2 cannot do on a batch.
_NEEDLESS = ["fusion", "inplace", "cxx_only", "BlasOpt", "slogdet_specialization"]
_LAST = 1000  # the place of our own rewrite among PyTensor's
INTERPRETED = Mode(
    "py",
    RewriteDatabaseQuery(["fast_run"], exclude=_NEEDLESS).register(
        (in2out(node_rewriter([Elemwise, Blockwise])(_replace)), _LAST)
    ),
)


def interpret(inputs: Sequence[Any], outputs: Sequence[Any], **options: Any) -> Any:
    """A function of `inputs`. A density is −∞ where its parameters are impossible."""
    return pm.compile(
        list(inputs), list(outputs), mode=INTERPRETED, on_unused_input="ignore", **options
    )


def _copy(outputs: Sequence[Any]) -> Any:
    """With the same inputs, for rewrites to work on."""
    return FunctionGraph(outputs=list(outputs), clone=True, copy_inputs=False, copy_orphans=False)


def simplified(output: Any) -> Any:
    """A gradient shrinks by more than this costs, if it is then to be vectorised."""
    return rewrite_graph(_copy([output])).outputs[0]


def with_matrix_solves(output: Any) -> Any:
    """One solve with a matrix, in place of a batch of solves with a vector."""
    cores = (getattr(node.op, "core_op", None) for node in toposort([output]))
    if not any(type(core).__name__ in SOLVES for core in cores):
        return output
    return rewrite_graph(_copy([output]), ("canonicalize", "specialize")).outputs[0]


def with_switches(outputs: Sequence[Any]) -> list[Any]:
    """A copy in which impossible parameters give −∞, and raise nothing."""
    graph = _copy(outputs)
    in2out(local_check_parameter_to_ninf_switch).rewrite(graph)
    return list(graph.outputs)


def vectorise(outputs: Sequence[Any], batches: dict[Any, Any]) -> list[Any]:
    """PyTensor would check parameters over a whole batch, so one bad row would spoil all."""
    roots = {each: each.type() for each in batches}  # all the rest is copied
    switched = with_switches(vectorize_graph(list(outputs), roots))
    return list(vectorize_graph(switched, {roots[each]: batches[each] for each in roots}))
