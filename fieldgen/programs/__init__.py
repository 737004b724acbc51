"""The functions that are programs over field kernels: inv, sqrt and the scalar multiplications."""
