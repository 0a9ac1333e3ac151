"""What the families share: the posterior's interface, Gaussians, quadrature and supports."""
