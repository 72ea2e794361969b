# The baseline: true pairs of these directions alone.
method: supervised
directions: [[en, kab], [kab, en]]
data:
  parallel:
    - {languages: [en, kab], paths: [train.en, train.kab]}
