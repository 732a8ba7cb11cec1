"""Pages that JavaScript builds. Only `middleware` is imported until one is met."""
