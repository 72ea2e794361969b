# The paper's sizes: 512-wide embeddings, 1,024 hidden units, batches of 32, words seen 5 times.
# It has no time limit and wants a GPU. For the paper's inputs, give VGG-19 fc7 features as images.
method: image_pivot
preset: paper
directions: [[de, en]]
data:                               # paths are relative to this file
  captions:                         # picture name <TAB> caption
    - {language: de, path: de.tsv}
    - {language: en, path: en.tsv}
  images: photos/                   # or a features .npz
