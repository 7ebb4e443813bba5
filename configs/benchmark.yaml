# Movies with true continents: tuned models under every re-ranker, each tuned on the validation split.
# docs/benchmark.md has the results.

run: [movies]
models: [MostPop, ItemKNN, BPRMF, EASE, iALS]
rerankers: [OR, CL, PF, MOReGIn, PMMF, FAIR, xQuAD, Joint]
metrics: [recall, coverage]

# Each re-ranker gets the best nDCG among the points that meet its own aim.
settings:
  ItemKNN: {neighbors: [200, 400, 1000, 2000]}
  BPRMF: {factors: 32, lr: [0.01, 0.02, 0.05], epochs: [10, 30, 60]}
  EASE: {regularization: [1000, 4000, 16000]}
  iALS: {regularization: [30, 60], alpha: [0.25, 0.5]}
  CL:
    weight: [0.05, 0.1, 0.2, 0.4, 0.7, 0.9]
    scores: [range, rank]
    order: score             # as Joint's lists are
    tuning: {at_most: {user_miscalibration: 0.35}}
  PF:
    exposure: [true, false]
    tuning: {at_most: {delta_total: 0.001}}
  MOReGIn:
    buckets: [sets, each]
    tuning: {at_most: {delta_total: 0.001}}
  PMMF:
    lr: [0.0003, 0.001, 0.003, 0.01]
    slack: [0, 0.17]
    tuning: {at_most: {delta_total: 0.01}}
  # These two know only two classes of items, so they cannot come as near to six targets.
  FAIR:
    p: [0.21, 0.3, 0.37, 0.48, 0.6]
    tuning: {at_most: {delta_total: 0.05}}
  xQuAD:
    weight: [0.3, 0.5, 0.7, 0.9]
    variant: [smooth, binary]
    tuning: {at_most: {delta_total: 0.05}}
  Joint:
    weight: [1, 1.5, 2, 2.5, 3, 4]
    category_tolerance: 0.003
    tuning:
      at_most: {delta_total: 0.00005, delta_genre: MOReGIn, user_miscalibration: MOReGIn}
