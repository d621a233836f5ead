# The classification tasks of TabArena v0.1, each with its own splits.
tabarena:
  suite: 457
  tasks: true
