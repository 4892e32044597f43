"""Recovery methods: a module for each method or small family, on shared kernels, with one registry."""
