"""A posterior over a few scalars and a finite state, by adaptive quadrature.

`peaks` finds the modes, `grid` covers them with cells and refines those, `chain` turns the cells
into conditional CDFs, and `integrate` holds the result against the density at fresh points.
"""
