"""The SQLite store: the only SQL, a module per entity. Each function takes the Store first."""
