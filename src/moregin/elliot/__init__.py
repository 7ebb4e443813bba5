"""Real Elliot 0.3.1 as an engine: a process, run from a checkout that the user names."""

VERSION = "0.3.1"
SAMPLING_SEED = 42  # its samplers use this one, whatever its config says
