"""Plain types, fairness entries, targets, errors and limits, which all other packages build on."""
