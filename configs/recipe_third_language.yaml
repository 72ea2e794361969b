# A rich pair lifts a rare language. One small corpus is enough, and monolingual text is optional.
directions: [[en, kab], [kab, en], [fr, kab], [kab, fr]]
data:
  parallel:
    - {languages: [en, fr], path: en-fr.tsv}
    - {languages: [en, kab], path: en-kab.tsv}
    - {languages: [fr, kab], path: fr-kab.tsv}
  monolingual:
    - {language: kab, path: kab.txt}
