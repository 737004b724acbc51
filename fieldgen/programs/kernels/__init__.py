"""The kernels that only programs need."""
