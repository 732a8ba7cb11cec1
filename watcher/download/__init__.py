"""Everything that connects to another machine."""
