"""A PyTensor log density for JAX arrays. It computes in 64 bits, whatever JAX's own setting."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..common.quiet import quiet
from ..common.types import Array

Function = Callable[[Any], Any]


#: Rounding may move a log density by this much: 1% in an acceptance ratio, of either sign.
MAX_ROUNDING = 0.01


class JaxDensity:
    """`logp` and `grad` of `(..., dim)` arrays, in their dtype, from the graph of one point.

    A dtype that is too coarse at the points `typical()` is refused. Subtracting a constant would
    save it, but would break a sampler that compares these values with those for NumPy's arrays.
    """

    def __init__(self, logp: Any, vector: Any, typical: Callable[[], Array]) -> None:
        with _settings_kept(), quiet():
            from pymc.sampling.jax import get_jaxified_graph

            with _outside_any_trace():
                graph = get_jaxified_graph([vector], [logp])

        def value(x: Any) -> Any:
            return graph(x)[0]

        self._typical = typical
        self._enough: set[Any] = set()
        self.logp = self._for_any_dtype(value, "(d)->()")
        self.grad = self._for_any_dtype(jax.grad(value), "(d)->(d)")

    def _for_any_dtype(self, function: Function, signature: str) -> Function:
        wide = jax.jit(jnp.vectorize(function, signature=signature))
        narrow = jax.jit(jnp.vectorize(_in_64_bits(function), signature=signature))

        def call(x: Any) -> Any:
            x = x if jnp.issubdtype(x.dtype, jnp.floating) else x.astype(float)
            if x.dtype == jnp.float64:
                return wide(x)
            self._require_enough(x.dtype)
            return narrow(x)

        return call

    def _require_enough(self, dtype: Any) -> None:
        if dtype in self._enough:
            return
        x = self._typical()
        rounded_x = x.astype(dtype).astype(float)
        with _outside_any_trace():
            exact, rounded = np.asarray(self.logp(np.stack([x, rounded_x])))
        errors = np.abs(rounded.astype(dtype) - exact)
        error = np.median(errors[np.isfinite(exact)])
        if not error <= MAX_ROUNDING:
            raise ValueError(
                f"{dtype} is too coarse for this case: it rounds the log density by {error:.2g}. "
                'Use 64 bits, with jax.config.update("jax_enable_x64", True)'
            )
        self._enough.add(dtype)


def _in_64_bits(function: Function) -> Function:
    """`function`, with 64 bits inside it and the caller's dtype outside.

    JAX replays a traced function for `vmap` and `grad` under the caller's setting, which would
    narrow it. These two rules enter the 64-bit scope again instead.
    """

    def widened(x: Any) -> Any:
        with jax.enable_x64(True):
            return function(x.astype(jnp.float64)).astype(x.dtype)

    def over_rows(size: int, batched: list[bool], x: Any) -> tuple[Any, bool]:
        return _in_64_bits(jax.vmap(function))(x), True

    def along(points: tuple[Any], tangents: tuple[Any]) -> tuple[Any, Any]:
        slopes = _in_64_bits(jax.jacrev(function))(*points)
        return sealed(*points), jnp.tensordot(slopes, tangents[0], tangents[0].ndim)

    mappable = jax.custom_batching.custom_vmap(widened)
    mappable.def_vmap(over_rows)
    sealed = jax.custom_jvp(lambda x: mappable(x))
    sealed.defjvp(along)
    return sealed


@contextmanager
def _outside_any_trace() -> Iterator[None]:
    """The first call may come from inside the caller's `jit`."""
    with jax.enable_x64(True), jax.ensure_compile_time_eval():
        yield


@contextmanager
def _settings_kept() -> Iterator[None]:
    """Importing PyMC's JAX backend sets JAX's precision and XLA's flags for the whole process."""
    precision = jax.enable_x64.get_global()
    flags = os.environ.get("XLA_FLAGS")
    try:
        yield
    finally:
        jax.config.update("jax_enable_x64", precision)
        os.environ.pop("XLA_FLAGS", None)
        if flags is not None:
            os.environ["XLA_FLAGS"] = flags
