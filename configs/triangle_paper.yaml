# TA-NMT (Ren et al. 2018) on four RNNSearch networks.
method: triangle
directions: [[en, kab], [kab, en], [fr, kab], [kab, fr]]
data:
  parallel:
    - {languages: [en, fr], path: en-fr.tsv}
    - {languages: [en, kab], path: en-kab.tsv}
    - {languages: [fr, kab], path: fr-kab.tsv}
  monolingual:
    - {language: kab, path: kab.txt}
triangle:
  recipe: ta_nmt                    # or ta_nmt_gi, back_translation, teacher_student, small_only
  e_step: exact_kl                  # our stable form; as_written is the paper's; or none
