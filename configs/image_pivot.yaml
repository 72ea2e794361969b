# Nakayama and Nishida's best variant, at a size that suits a CPU.
method: image_pivot
directions: [[de, en]]
data:                               # paths are relative to this file
  captions:                         # picture name <TAB> caption
    - {language: de, path: de.tsv}
    - {language: en, path: en.tsv}
  images: photos/                   # or a features .npz
image_pivot:
  topology: three_way               # or two_way
  schedule: end_to_end              # or two_step
  decoder_inputs: both              # or image, or description
