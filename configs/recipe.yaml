# With no `method`, one network learns from everything below. `tfpivot check` prints the plan.
directions: [[en, chr], [chr, en]]
data:                               # paths are relative to this file
  parallel:
    - {languages: [en, chr], path: pairs.tsv}
  # Each of these is optional.
  monolingual: [{language: chr, path: stories.txt}]
  dictionary: [{languages: [en, chr], path: words.csv}]
  memory: [{languages: [en, chr], path: approved.tmx}]    # an exact match is the answer
  glossary: [{languages: [en, chr], path: terms.tbx}]     # terms that a translation must use
  test: [{languages: [en, chr], path: test.tsv}]
