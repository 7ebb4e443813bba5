# What Elliot 0.3.1 needs in order to run. Elliot itself comes from `elliot.home`.
channels:
  - conda-forge
dependencies:
  - python=3.8
  - pip
  - pip:
      - tensorflow==2.3.2
      - protobuf==3.20.3
      - numpy==1.18.0
      - scipy==1.4.1
      - pandas==1.1.5
      - scikit-learn==0.24.1
      - hyperopt==0.2.5
      - tqdm==4.58.0
      - PyYAML==5.4.1
      - Pillow
