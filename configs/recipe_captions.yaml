# Captions in two languages, with no picture and no sentence in common.
directions: [[de, en], [en, de]]
data:                               # paths are relative to this file
  captions:                         # picture name <TAB> caption
    - {language: de, path: de.tsv}
    - {language: en, path: en.tsv}
  images: photos/                   # or a features .npz
  # Each of these is optional.
  # monolingual: [{language: de, path: more.de}]
  # dictionary: [{languages: [de, en], path: words.tsv}]
  # parallel: [{languages: [de, en], path: pairs.tsv}]
  # test: [{languages: [de, en], path: test.tsv}]
