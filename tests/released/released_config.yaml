# The paper's Movies experiment, and the default of every setting. Keep your changes in a small
# file of your own, and pass it with --configfile. docs/configuration.md lists every key.

run: [movies]

datasets:
  movies:
    # movielens: PATH        # a folder or zip of MovieLens-1M; left out, it is downloaded
    continents: authors      # authors | omdb | PATH
  demo:
    synthetic: {users: 600, items: 500, ratings: 30000, seed: 1}

# engine: builtin            # builtin | elliot | [builtin, elliot]; left out: elliot if it has a home
# elliot: {home: PATH, python: PATH}

models: [ItemKNN, UserKNN, BPRMF, SVDpp, NeuMF]
rerankers: [OR, CL, PF, MOReGIn, Joint]
seeds: [42]

# A dataset's own entry may override any key from here down.
k: 10                        # the length of a final list
top_n: 1000                  # candidates for each user
split: {method: user_temporal, test_fraction: 0.2, seed: 42}
category_counting: first     # first | split
group_targets: training      # training | catalogue | equal | {GROUP: SHARE, ...}
sweep_weights: [0.5, 1, 2, 4, 8, 16]   # for Joint's trade-off curve

# A list in place of a model's value is a grid search.
settings:
  ItemKNN: {neighbors: 50}
  UserKNN: {neighbors: 50, variant: elliot}
  BPRMF:
    epochs: 10
    factors: 10
    lr: 0.1
    bias_regularization: 0
    user_regularization: 0.01
    positive_item_regularization: 0.01
    negative_item_regularization: 0.01
  SVDpp: {epochs: 10, factors: 10, batch_size: 512, lr: 0.01, reg_w: 0.1, reg_b: 0.001, variant: elliot}
  NeuMF: {epochs: 10, factors: 12, batch_size: 512, lr: 0.0025, m: 1}
  CL: {weight: 0.99}
  PF: {exposure: true}
  MOReGIn: {buckets: sets}   # sets | each
  Joint: {weight: 4, tolerance: 0, exposure: false}
