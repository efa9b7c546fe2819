"""One module a command: parse, call the library, print. Commands import the library when they run."""
