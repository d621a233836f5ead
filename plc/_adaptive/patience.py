"""When to stop a fit that goes on in rounds."""

import numpy as np

_GRACE = 1.15  # a fit may run this much longer than it took to reach its best
_TOLERANCE = 1e-4  # a smaller fall in the mean log loss is not worth more rounds
_SMALL_LOSS = 0.1  # below this the tolerance shrinks with the loss
_LEAST_FALL = 1e-5  # but never to nothing, since separable classes improve for ever


class Patience:
    """Follows the held-out loss of all folds together, which is steadier than that of each."""

    def __init__(self, spare_rounds: int, max_rounds: int) -> None:
        self.spare_rounds = spare_rounds
        self.max_rounds = max_rounds
        self.n_rounds = 0
        self.best_round = 0
        self.best_loss = np.inf

    def improves(self, loss: float) -> bool:
        """Count a round, and say whether it is the best so far."""
        self.n_rounds += 1
        needed = _TOLERANCE * min(loss / _SMALL_LOSS, 1) + _LEAST_FALL
        if self.best_round and not loss < self.best_loss - needed:
            return False
        self.best_loss = loss
        self.best_round = self.n_rounds
        return True

    @property
    def lasts(self) -> bool:
        return self.n_rounds < min(_GRACE * self.best_round + self.spare_rounds, self.max_rounds)
