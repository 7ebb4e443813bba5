# The paper's Songs experiment on a file that you describe yourself, where `run: [songs]` refuses it.
# We have not seen the authors' file, so the column names below are guesses for you to mend, and
# our Songs cells are unverified. This entry names its own source, so it takes nothing from ours.
#
#   snakemake --cores 4 --configfile configs/songs.yaml

run: [songs]

datasets:
  songs:
    protocol: paper
    ratings: data/songs.csv
    # items: PATH            # only if the songs' attributes are in a second file
    columns:
      user: user
      item: item
      rating: rating
      timestamp: timestamp   # if there is none: null, with `split: {method: random}`
      groups: continent
      categories: genre
    separator: "|"
    title: songs (unverified)
    paper: songs
    # Section 6.1 of the paper. Its NeuMF regulariser and layer size have no counterpart in Elliot.
    settings:
      BPRMF:
        lr: 1.346
        bias_regularization: 1.236
        user_regularization: 1.575
        positive_item_regularization: 1.376
        negative_item_regularization: 1.624
      SVDpp: {lr: 0.001, reg_w: 0.001, reg_b: 0.001}
      NeuMF: {factors: 10, lr: 0.0025}
