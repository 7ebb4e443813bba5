"""Models trained in Elliot 0.3.1 itself, instead of the built-in engine.

Elliot runs as a separate process, from a checkout that the user names.
"""

VERSION = "0.3.1"
SAMPLING_SEED = 42  # Elliot's samplers use this seed, whatever its config says.
DEFAULT_EPOCHS = 2  # Elliot trains any model for this many, unless its settings say otherwise.
