"""How an image is measured: dense and matrix-free operators."""
