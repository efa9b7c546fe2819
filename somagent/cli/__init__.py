"""One module a command: parse, call the library (imported only then), print."""
