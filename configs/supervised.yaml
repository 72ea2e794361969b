# Parallel text alone.
method: supervised
directions: [[en, kab], [kab, en]]
data:
  parallel:
    - {languages: [en, kab], paths: [train.en, train.kab]}
