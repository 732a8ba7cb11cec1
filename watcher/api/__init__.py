"""What the shells call. The public part is what `import watcher` offers."""
