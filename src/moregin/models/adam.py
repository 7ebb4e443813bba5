"""The Adam optimiser, with TensorFlow's constants.

It comes from Kingma and Ba (2015), "Adam: A Method for Stochastic Optimization".

At every step, TensorFlow moves every row of an embedding table by its momentum, even a row that is
not in the batch. That costs steps x rows. Here the updates are lazy: when a row is next read, all
the steps that it missed are applied in closed form, so a step costs only as much as its batch.

A row's *update* is its first moment (the momentum) over the root of its second moment.
"""

import copy

import numpy as np

from moregin.core.compiled import Kernel
from moregin.core.types import Array

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-7
UPDATE_DECAY = BETA1 / BETA2**0.5  # A step without a gradient shrinks the update by this factor.
MOMENTUM_STEPS = 400  # After this many steps without a gradient, the update is negligible.
NEGLIGIBLE = 1e-15  # Smaller numbers become 0, since subnormal arithmetic is very slow.
VALUE, FIRST_MOMENT, SECOND_MOMENT, GRADIENT = range(4)


class Schedule:
    """The constants of each step, which all of a model's parameters share.

    Attributes:
        rates: The bias-corrected learning rates of the steps.
        remaining_rates: Entry t sums the learning rates after step t, each times the decay of the
            update by then. It is how far an update of 1 would move a row that gets no more
            gradients.
        decay: Row n holds the factors by which the update, the first moment and the second moment
            shrink over n steps without a gradient.
        epsilons: Entry n is the effective epsilon over n steps without a gradient.
    """

    def __init__(self, rate: float, n_steps: int) -> None:
        steps = np.arange(n_steps + MOMENTUM_STEPS + 1)
        rates = rate * np.sqrt(1 - BETA2 ** steps[1:]) / (1 - BETA1 ** steps[1:])
        self.rates = rates.astype(np.float32)
        self.remaining_rates = np.correlate(
            rates, UPDATE_DECAY ** steps[1 : MOMENTUM_STEPS + 1], "valid"
        )
        self.decay = np.array([UPDATE_DECAY, BETA1, BETA2]) ** steps[:, None]
        self.decay[self.decay < NEGLIGIBLE] = 0
        # Epsilon stays fixed while the second moment decays, so its relative weight grows.
        lags = steps[1 : MOMENTUM_STEPS + 1]
        growth = np.cumsum((UPDATE_DECAY / BETA2**0.5) ** lags) / np.cumsum(UPDATE_DECAY**lags)
        self.epsilons = (EPSILON * np.append(1, growth)).astype(np.float32)


class Dense:
    """Adam for parameters that all have a gradient at every step. It changes them in place."""

    def __init__(self, values: Array, schedule: Schedule) -> None:
        self.values, self._rates = values, iter(schedule.rates)
        self._state = values.reshape(-1), *np.zeros((2, values.size), np.float32)

    def step(self, gradients: Array) -> None:
        """Take one Adam step. This may overwrite `gradients` with zeros."""
        _step(*self._state, gradients.reshape(-1), next(self._rates))


class Embedding:
    """Adam for an embedding table, of which a batch touches only some rows."""

    def __init__(self, values: Array, schedule: Schedule) -> None:
        n_rows, self._width = values.shape
        # A row's parts lie together, for the cache, and are padded, so that loops vectorise whole.
        self._state = np.zeros((n_rows, 4, -(-self._width // 8) * 8), np.float32)
        self._state[:, VALUE, : self._width] = values
        self._updated_to = np.zeros(n_rows, np.int64)
        self._schedule, self._steps = schedule, 0

    def read(self, rows: Array) -> Array:
        """Apply the steps that these rows have missed, and return a copy of their values."""
        values, schedule = np.empty((len(rows), self._width), np.float32), self._schedule
        lazy_tables = schedule.remaining_rates, schedule.decay, schedule.epsilons
        _read(self._state, self._updated_to, rows, self._steps, *lazy_tables, values)
        return values

    def read_all(self) -> Array:
        """Return every row. A copy is brought up to date, so that training goes on unchanged."""
        return copy.deepcopy(self, {id(self._schedule): self._schedule}).read(
            np.arange(len(self._state), dtype=np.uint32)
        )

    def step(self, rows: Array, gradients: Array) -> None:
        """Take one Adam step on the rows just read. The gradients of a repeated row add up."""
        rate = self._schedule.rates[self._steps]
        _step_rows(self._state, self._updated_to, rows, gradients, self._steps, rate)
        self._steps += 1


@Kernel
def _read(
    state: Array,
    updated_to: Array,
    rows: Array,
    now: int,
    remaining_rates: Array,
    decay: Array,
    epsilons: Array,
    out: Array,
) -> None:
    """Apply to each row the steps that it missed before step `now`, and copy it into `out`."""
    for sample in range(len(rows)):
        row = rows[sample]
        values, first_moment, second_moment = (
            state[row, VALUE],
            state[row, FIRST_MOMENT],
            state[row, SECOND_MOMENT],
        )
        missed = now - updated_to[row]
        if missed:
            missed_rate = np.float32(
                remaining_rates[updated_to[row]] - decay[missed, 0] * remaining_rates[now]
            )
            first_decay, second_decay = np.float32(decay[missed, 1]), np.float32(decay[missed, 2])
            epsilon = epsilons[min(missed, MOMENTUM_STEPS)]
            for f in range(len(values)):
                values[f] -= missed_rate * first_moment[f] / (np.sqrt(second_moment[f]) + epsilon)
                first_moment[f] *= first_decay
                second_moment[f] *= second_decay
            updated_to[row] = now
        for f in range(out.shape[1]):
            out[sample, f] = values[f]


@Kernel
def _step_rows(
    state: Array, updated_to: Array, rows: Array, gradients: Array, now: int, rate: np.float32
) -> None:
    """Sum the gradients of each distinct row, and then take one Adam step on that row."""
    for sample in range(len(rows)):
        summed = state[rows[sample], GRADIENT]
        for f in range(gradients.shape[1]):
            summed[f] += gradients[sample, f]
    for sample in range(len(rows)):
        row = rows[sample]
        if updated_to[row] == now:
            updated_to[row] = now + 1
            _step(
                state[row, VALUE],
                state[row, FIRST_MOMENT],
                state[row, SECOND_MOMENT],
                state[row, GRADIENT],
                rate,
            )


@Kernel
def _step(
    values: Array, first_moment: Array, second_moment: Array, gradients: Array, rate: np.float32
) -> None:
    """Take one Adam step in place, and reset `gradients` to zero for the next batch."""
    zero, negligible = np.float32(0), np.float32(NEGLIGIBLE)
    for f in range(len(values)):
        gradient = zero if abs(gradients[f]) < negligible else gradients[f]
        new_first = np.float32(BETA1) * first_moment[f] + np.float32(1 - BETA1) * gradient
        new_second = (
            np.float32(BETA2) * second_moment[f] + np.float32(1 - BETA2) * gradient * gradient
        )
        values[f] -= rate * new_first / (np.sqrt(new_second) + np.float32(EPSILON))
        first_moment[f] = zero if abs(new_first) < negligible else new_first
        second_moment[f] = zero if new_second < negligible * negligible else new_second
        gradients[f] = zero
