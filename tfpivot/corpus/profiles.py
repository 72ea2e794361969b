"""How each language of a corpus is written, learned when it is first needed."""

from tfpivot.corpus.parts import Parts
from tfpivot.text.profile import Profile

_TEACHING_ROLES = ("captions", "monolingual", "parallel", "memory")


class Profiles(dict[str, Profile]):
    def __init__(self, parts: Parts) -> None:
        self._parts = [part for role in _TEACHING_ROLES for part in parts[role]]

    def __missing__(self, language: str) -> Profile:
        self[language] = Profile.learn(
            [
                part.sentences(row)[part.languages.index(language)]
                for part in self._parts
                if language in part.languages
                for row in part.rows
            ]
        )
        return self[language]
