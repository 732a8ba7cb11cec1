"""What the command line, the web app and MCP call. `import watcher` offers the public part."""
