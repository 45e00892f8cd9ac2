"""What the solvers did, for run.json."""

from dataclasses import dataclass


@dataclass
class SolverRecord:
    """Counts only the components with social terms; the others are plain flow problems."""

    components: int = 0
    largest: int = 0
    """The most variables in a component's products."""
    fell_back_to_flow: int = 0
    seconds: float = 0.0
    value: float = 0.0
    """The objective, summed over the components that the chosen solver took."""
    relaxed_value: float = 0.0
    """The same for the semidefinite relaxation."""
