"""A stretch of a segment as the translator sees it, with `<g1>…</g1>` and `<x2/>` for its codes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby

from tfpivot.documents.document import Code, Piece, Role, joined, text_of
from tfpivot.documents.placeholders import PLACEHOLDER, keeps_placeholders
from tfpivot.documents.wrapping import wrap_points

_TAG = re.compile(r"(</?g\d+>|<x\d+/>)")
_NOTHING: Sequence[Piece] = ()
_SPACES = (Role.WRAP, Role.BREAK)
# Control characters, which XML cannot hold, and whatever else some program takes for a line's end.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x85\u2028\u2029\ufffe\uffff]")


@dataclass(eq=False)
class _Tag:
    """Neighbouring codes that can travel as one, since a sentence has few slots."""

    codes: list[Code]
    role: Role
    pair: tuple[int, int] | None = None  # the same for an opening tag and its closing tag


class Stretch:
    """`text` is empty if there is nothing to translate."""

    __slots__ = ("_after", "_before", "_keeps_order", "_tags", "_wraps", "pieces", "text")

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        self.text = ""
        if not any(map(str.isalpha, PLACEHOLDER.sub("", text_of(pieces)))):
            return
        self._tags: dict[str, list[Code]] = {}
        self._wraps: list[tuple[int, list[Code]]] = []
        if len(pieces) == 1 and isinstance(only := pieces[0], str) and only == only.strip():
            self.text, self._before, self._after = only, _NOTHING, _NOTHING  # most are like this
            return
        partners = _partners(pieces)
        self._before, core, self._after = _without_edges(_merged(joined(pieces), partners))
        self.text = "".join(self._spelled(core))
        # Where a code's other half is elsewhere, only the source's order is known to be safe.
        self._keeps_order = any(
            (code.opens or code.closes) and code not in partners
            for codes in self._tags.values()
            for code in codes
        )

    def restored(self, translation: str) -> list[Piece] | None:
        """The translation with its codes, or None if it has not kept its tags and placeholders."""
        translation = _CONTROL.sub(lambda c: c[0] if c[0] in self.text else " ", translation)
        translation = self._with_spaces_outside_tags(translation.strip())
        if not (
            _TAG.sub("", translation).strip()
            and keeps_placeholders(self.text, translation)
            and self._keeps_structure(translation)
        ):
            return None
        if not (self._tags or self._wraps):
            return [*self._before, translation, *self._after]
        points = wrap_points(translation, [place / len(self.text) for place, _ in self._wraps])
        pieces, start = list(self._before), 0
        for point, (_, codes) in zip(points, self._wraps, strict=False):
            pieces += [*self._untagged(translation[start:point]), *codes]
            start = point + 1
        return joined([*pieces, *self._untagged(translation[start:]), *self._after])

    def _spelled(self, core: Sequence[str | _Tag]) -> Iterator[str]:
        taken = {tag.strip("</>gx") for tag in _TAG.findall(text_of(self.pieces))}
        numbers = (number for number in count(1) if str(number) not in taken)
        opened: dict[tuple[int, int], int] = {}
        length = 0
        for item in core:
            if isinstance(item, str):
                spelling = item
            elif item.role is Role.WRAP:
                spelling = " "
                self._wraps.append((length, item.codes))
            else:
                if item.pair is None:
                    spelling = f"<x{next(numbers)}/>"
                elif item.pair in opened:
                    spelling = f"</g{opened[item.pair]}>"
                else:
                    spelling = f"<g{opened.setdefault(item.pair, next(numbers))}>"
                self._tags[spelling] = item.codes
            length += len(spelling)
            yield spelling

    def _untagged(self, text: str) -> Iterator[Piece]:
        for part in _TAG.split(text):
            yield from self._tags.get(part, [part])

    def _with_spaces_outside_tags(self, translation: str) -> str:
        """Unless the source has them inside. Markdown's `** bold **` is not bold."""
        if not self._tags:
            return translation
        for inside, outside in ((r" ?(<g\d+>) ", r" \1"), (r" (</g\d+>) ?", r"\1 ")):
            if not re.search(inside, self.text):
                translation = re.sub(inside, outside, translation)
        return translation.strip()

    def _keeps_structure(self, translation: str) -> bool:
        if not self._tags:
            return True
        before = list(self._tags)
        after = [tag for tag in _TAG.findall(translation) if tag in self._tags]
        if self._keeps_order:
            return after == before
        return len(after) == len(before) and _parents(after) == _parents(before)


def _parents(tags: Sequence[str]) -> dict[str, str]:
    """The innermost open tag at each tag. For a closing tag in its right place, that is its own."""
    parents, opened = {}, [""]
    for tag in tags:
        parents[tag] = opened[-1]
        if tag.startswith("<g"):
            opened.append(tag)
        elif tag.startswith("</") and len(opened) > 1:
            opened.pop()
    return parents


def _partners(pieces: Sequence[Piece]) -> dict[Code, Code]:
    """Each paired code's other half."""
    partners: dict[Code, Code] = {}
    opened: list[Code] = []
    for code in (piece for piece in pieces if isinstance(piece, Code)):
        if code.opens:
            opened.append(code)
        elif code.closes and opened and opened[-1].opens == code.closes:
            partners[code], partners[opened[-1]] = opened[-1], code
            opened.pop()
    return partners


def _merged(pieces: Sequence[Piece], partners: dict[Code, Code]) -> list[str | _Tag]:
    def role_of(piece: Piece) -> Role | None:
        if isinstance(piece, str):
            return None
        return Role.WRAP if piece.role in _SPACES else piece.role

    runs = [(role, list(run)) for role, run in groupby(pieces, role_of)]
    run_of = {piece: number for number, (role, run) in enumerate(runs) if role for piece in run}
    items: list[str | _Tag] = []
    for number, (role, run) in enumerate(runs):
        if role is None:
            items.append(text_of(run))
            continue
        tags = [_Tag([], role)]
        for code in (piece for piece in run if isinstance(piece, Code)):
            other = run_of[partners.get(code, code)]
            if other != number:
                pair = (min(number, other), max(number, other))
                if tags[-1].pair not in (None, pair):
                    tags.append(_Tag([], role))
                tags[-1].pair = pair
            tags[-1].codes.append(code)
        items += tags
    return items


def _without_edges(items: list[str | _Tag]) -> tuple[list[Piece], list[str | _Tag], list[Piece]]:
    """Sets apart outer white space, markup at the ends, and pairs around the whole."""

    def is_silent(item: str | _Tag) -> bool:
        if isinstance(item, str):
            return item.isspace()
        return item.pair is None and item.role is not Role.WORD

    def pair_of(item: str | _Tag) -> tuple[int, int] | None:
        return None if isinstance(item, str) else item.pair

    def pieces(outer: list[str | _Tag]) -> list[Piece]:
        groups: list[Sequence[Piece]] = [[i] if isinstance(i, str) else i.codes for i in outer]
        return [piece for group in groups for piece in group]

    start, end = 0, len(items)
    while True:
        first, last = items[start], items[end - 1]
        if is_silent(first):
            start += 1
        elif is_silent(last):
            end -= 1
        elif pair_of(first) and pair_of(first) == pair_of(last):
            start, end = start + 1, end - 1
        else:
            break
    before, core, after = pieces(items[:start]), items[start:end], pieces(items[end:])
    if isinstance(first := core[0], str):
        core[0] = first.lstrip()
        before.append(first.removesuffix(first.lstrip()))
    if isinstance(last := core[-1], str):
        core[-1] = last.rstrip()
        after.insert(0, last.removeprefix(last.rstrip()))
    return before, core, after
