"""The exact posterior of a user's own PyMC model.

`unknowns` sorts its variables, `precision` reads off the Gaussian block, `conditional` integrates
that out, and `posterior` puts the rest through the quadrature in `analytic.core.cubature`.
"""
