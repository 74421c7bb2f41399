"""The operating system's side: memory, signals, files and the terminal."""
