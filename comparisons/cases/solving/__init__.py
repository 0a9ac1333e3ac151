"""The exact posterior of a user's own PyMC model.

`unknowns` sorts its variables, `curvature` reads off the Gaussian block, `conditional` integrates
that out, and `solve` puts the rest through the quadrature in `analytic.core.cubature`.
"""
