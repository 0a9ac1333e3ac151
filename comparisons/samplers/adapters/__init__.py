"""One module a library. Each loads only when one of its samplers is asked for."""
