"""The degree of a PyTensor graph as a polynomial in some of its inputs.

It is read from the operations, so it holds everywhere, and not only at points that were tried.
An operation that is not known here makes it infinite.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.graph.traversal import toposort
from pytensor.tensor.exceptions import NotScalarConstantError

#: By the name of an operation's class, since those move between versions.
LINEAR = {
    *("Add", "Sub", "Neg", "Identity", "Cast", "Sum", "DimShuffle", "Reshape", "Alloc", "Join"),
    *("Split", "MakeVector", "Subtensor", "AdvancedSubtensor", "AdvancedSubtensor1", "Repeat"),
    *("IncSubtensor", "AdvancedIncSubtensor", "AdvancedIncSubtensor1", "ExtractDiag", "ViewOp"),
    *("SpecifyShape", "ScalarFromTensor", "TensorFromScalar", "JoinDims", "SplitDims"),
    *("DenseFromSparse", "SparseFromDense"),
}
PRODUCTS = {"Mul", "Dot", "BatchedDot", "StructuredDot", "Convolve1d"}
CHECKS = {"CheckParameterValue", "Assert", "CheckAndRaise"}
SOLVES = {"Solve", "SolveTriangular", "CholeskySolve"}


def degrees(outputs: Sequence[Any], inputs: Mapping[Any, float]) -> list[float]:
    """`inputs` gives the degree of some variables. Other inputs are constants."""
    known = dict(inputs)
    for node in toposort(outputs):
        given = [known.get(each, 0) for each in node.inputs]
        if any(given):
            known.update(zip(node.outputs, _of_node(node, given), strict=True))
    return [known.get(each, 0) for each in outputs]


def branches(output: Any, inputs: Sequence[Any]) -> bool:
    """Does it compare any of these inputs with something, other than to check a parameter?"""
    nodes = list(toposort([output]))
    conditions = [x for node in nodes if type(node.op).__name__ in CHECKS for x in node.inputs[1:]]
    steps = (node.outputs[0] for node in toposort([output], blockers=conditions))
    flags = [each for each in steps if getattr(each, "dtype", None) == "bool"]
    return any(degrees(flags, dict.fromkeys(inputs, 1)))


def _of_node(node: Any, given: list[float]) -> list[float]:
    op = getattr(node.op, "core_op", node.op)
    if isinstance(op, OpFromGraph):
        return degrees(op.inner_outputs, dict(zip(op.inner_inputs, given, strict=False)))
    name = type(getattr(op, "scalar_op", op)).__name__
    if name in ("Shape", "Shape_i"):
        return [0]
    degree = _rule(name, node, given)
    rounded = not getattr(node.outputs[0], "dtype", "").startswith("float")
    return [np.inf if degree and rounded else degree] * len(node.outputs)


def _rule(name: str, node: Any, given: list[float]) -> float:
    first, *rest = given
    if name in LINEAR or (name == "CumOp" and getattr(node.op, "core_op", node.op).mode == "add"):
        return max(given)
    if name in PRODUCTS:
        return sum(given)
    if name == "Sqr":
        return 2 * first
    if name == "Pow" and not any(rest):
        return first * _exponent(node.inputs[1])
    if name == "TrueDiv" and not any(rest):
        return first
    if (name == "Switch" or name in SOLVES) and not first:
        return max(rest)
    if name == "Second":
        return rest[0]
    # A check is a wall, unless it is that of a zero sum, which the variable's transform ensures.
    if name in CHECKS and (not any(rest) or "zerosum" in node.op.msg):
        return first
    return np.inf


def _exponent(variable: Any) -> float:
    try:
        exponent = float(pt.get_underlying_scalar_constant_value(variable))
    except NotScalarConstantError:
        return np.inf
    return exponent if exponent in (1, 2) else np.inf
