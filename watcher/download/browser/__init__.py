"""Pages that JavaScript builds. Playwright is not imported until one is met."""
