"""The binary quadratic programme of Wang, chapter 4, and its four solvers."""
