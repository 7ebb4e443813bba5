"""Adam (Kingma and Ba 2015) with TensorFlow's constants, on rows of an embedding table.

TensorFlow moves every row at every step, on its momentum, whether the batch holds it or not.
That costs steps x rows. Here a row coasts through all the steps that it missed when it is next
read, in closed form, so a step costs only as much as its batch.
"""

import copy

import numpy as np

from moregin.compiled import Kernel
from moregin.core import Array

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-7
COAST = BETA1 / BETA2**0.5  # how a row's pace shrinks with each step that has no gradient
COAST_STEPS = 400  # COAST to this power is nothing
NEGLIGIBLE = 1e-15  # smaller numbers become 0, since subnormal arithmetic is very slow
VALUE, MEAN, SQUARE, GRADIENT = range(4)


class Schedule:
    """The bias-corrected learning rate of each step, shared by a model's tables."""

    def __init__(self, rate: float, n_steps: int) -> None:
        steps = np.arange(n_steps + COAST_STEPS + 1)
        rates = rate * np.sqrt(1 - BETA2 ** steps[1:]) / (1 - BETA1 ** steps[1:])
        self.rates = rates.astype(np.float32)
        # reach[t]: how far a row would go at unit pace, if it coasted for ever after t steps
        self.reach = np.correlate(rates, COAST ** steps[1 : COAST_STEPS + 1], "valid")
        # decay[n]: what is left of the pace, the mean and the square after n such steps
        self.decay = np.array([COAST, BETA1, BETA2]) ** steps[:, None]
        self.decay[self.decay < NEGLIGIBLE] = 0
        # epsilons[n]: epsilon does not shrink with the square, so over n such steps it counts for more
        lags = steps[1 : COAST_STEPS + 1]
        growth = np.cumsum((COAST / BETA2**0.5) ** lags) / np.cumsum(COAST**lags)
        self.epsilons = (EPSILON * np.append(1, growth)).astype(np.float32)


class Dense:
    """Parameters that all have a gradient at every step. `values` is changed in place."""

    def __init__(self, values: Array, schedule: Schedule) -> None:
        self.values, self._rates = values, iter(schedule.rates)
        self._state = values.reshape(-1), *np.zeros((2, values.size), np.float32)

    def step(self, gradients: Array) -> None:
        _step(*self._state, gradients.reshape(-1), next(self._rates))


class Embedding:
    """A table of which a batch touches only some rows."""

    def __init__(self, values: Array, schedule: Schedule) -> None:
        n_rows, self._width = values.shape
        # A row's parts lie together, for the cache, and are padded, so that loops vectorise whole.
        self._state = np.zeros((n_rows, 4, -(-self._width // 8) * 8), np.float32)
        self._state[:, VALUE, : self._width] = values
        self._current_at = np.zeros(n_rows, np.int64)
        self._schedule, self._steps = schedule, 0

    def read(self, rows: Array) -> Array:
        values, schedule = np.empty((len(rows), self._width), np.float32), self._schedule
        coasting = schedule.reach, schedule.decay, schedule.epsilons
        _read(self._state, self._current_at, rows, self._steps, *coasting, values)
        return values

    def read_all(self) -> Array:
        """Return every row. A copy is brought up to date, so that training goes on unchanged."""
        return copy.deepcopy(self, {id(self._schedule): self._schedule}).read(
            np.arange(len(self._state), dtype=np.uint32)
        )

    def step(self, rows: Array, gradients: Array) -> None:
        """One step, for the rows just read. The gradients of a repeated row add up."""
        rate = self._schedule.rates[self._steps]
        _step_rows(self._state, self._current_at, rows, gradients, self._steps, rate)
        self._steps += 1


@Kernel
def _read(
    state: Array,
    current_at: Array,
    rows: Array,
    now: int,
    reach: Array,
    decay: Array,
    epsilons: Array,
    out: Array,
) -> None:
    for sample in range(len(rows)):
        row = rows[sample]
        values, mean, square = state[row, VALUE], state[row, MEAN], state[row, SQUARE]
        missed = now - current_at[row]
        if missed:
            way = np.float32(reach[current_at[row]] - decay[missed, 0] * reach[now])
            mean_left, square_left = np.float32(decay[missed, 1]), np.float32(decay[missed, 2])
            epsilon = epsilons[min(missed, COAST_STEPS)]
            for f in range(len(values)):
                values[f] -= way * mean[f] / (np.sqrt(square[f]) + epsilon)
                mean[f] *= mean_left
                square[f] *= square_left
            current_at[row] = now
        for f in range(out.shape[1]):
            out[sample, f] = values[f]


@Kernel
def _step_rows(
    state: Array, current_at: Array, rows: Array, gradients: Array, now: int, rate: np.float32
) -> None:
    for sample in range(len(rows)):
        summed = state[rows[sample], GRADIENT]
        for f in range(gradients.shape[1]):
            summed[f] += gradients[sample, f]
    for sample in range(len(rows)):
        row = rows[sample]
        if current_at[row] == now:
            current_at[row] = now + 1
            _step(
                state[row, VALUE], state[row, MEAN], state[row, SQUARE], state[row, GRADIENT], rate
            )


@Kernel
def _step(values: Array, mean: Array, square: Array, gradients: Array, rate: np.float32) -> None:
    """Uses the gradients up, leaving zeros."""
    zero, negligible = np.float32(0), np.float32(NEGLIGIBLE)
    for f in range(len(values)):
        gradient = zero if abs(gradients[f]) < negligible else gradients[f]
        moved = np.float32(BETA1) * mean[f] + np.float32(1 - BETA1) * gradient
        spread = np.float32(BETA2) * square[f] + np.float32(1 - BETA2) * gradient * gradient
        values[f] -= rate * moved / (np.sqrt(spread) + np.float32(EPSILON))
        mean[f] = zero if abs(moved) < negligible else moved
        square[f] = zero if spread < negligible * negligible else spread
        gradients[f] = zero
