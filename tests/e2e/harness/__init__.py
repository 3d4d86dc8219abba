"""Test support on top of labkit: the product's processes, a faulty proxy, and pods."""
