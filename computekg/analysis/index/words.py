"""Finding entities by the words in their names and aliases, with slips and accents forgiven."""

import re
import unicodedata
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from computekg.analysis.index.arrays import Floats, Ints, Links, Mask, ints
from computekg.analysis.index.directory import Directory
from computekg.ontology.kinds import KINDS

_WORD = re.compile(r"[^\W_]+")
# Letters that do not come apart into a base and an accent.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i", "ð": "d", "þ": "th"})
_WHOLE_NAME, _WORD_MATCH, _PREFIX, _INFIX, _SLIP = 1.0, 0.9, 0.8, 0.7, 0.6
_BEFORE_BRACKETS, _NO_OTHER_WORD, _ONE_WORD_LESS = 0.95, 0.04, 0.5
_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")
_GENERIC = re.compile(
    r"\b(the|(cluster|site|system|supercomputer|data ?cent(er|re)|gpu|chip|accelerator|model|company)s?)\b"
)
_MOST_WORDS = 12
_KINDS = {kind: place for place, kind in enumerate(KINDS)}


def words_of(text: str) -> list[str]:
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
        text = "".join(character for character in decomposed if not unicodedata.combining(character))
    return _WORD.findall(text.lower())


def _trigrams(word: str) -> set[str]:
    return {word[start : start + 3] for start in range(len(word) - 2)}


@cache
def _are_among(kinds: tuple[str, ...]) -> Mask:
    """By the number of a kind; the last is for any other."""
    return np.array([kind in kinds for kind in (*_KINDS, None)])


class Hits(NamedTuple):
    ranks: Ints
    """In rising order."""
    scores: Floats


_NONE = Hits(ints(()), np.zeros(0))


def _best(parts: list[tuple[Ints, float]]) -> Hits:
    """Each entity once, with the score of the first part that holds it."""
    parts = [part for part in parts if len(part[0])]
    if not parts:
        return _NONE
    ranks = np.concatenate([part[0] for part in parts])
    scores = np.array([part[1] for part in parts]).repeat([len(part[0]) for part in parts])
    if (ranks[1:] > ranks[:-1]).all():
        return Hits(ranks, scores)
    distinct, first = np.unique(ranks, return_index=True)
    return Hits(distinct, scores[first])


def _merged(each: list[Hits]) -> Hits:
    """Each entity once, with its best score."""
    each = [hits for hits in each if len(hits.ranks)]
    if len(each) < 2:
        return each[0] if each else _NONE
    ranks, scores = (np.concatenate(column) for column in zip(*each, strict=True))
    order = np.argsort(-scores, kind="stable")
    distinct, first = np.unique(ranks[order], return_index=True)
    return Hits(distinct, scores[order][first])


class WordIndex:
    """Entities are ranked by the length of their names, as a short name is the closer match for the same words."""

    def __init__(self, directory: Directory) -> None:
        nodes = sorted(range(directory.size), key=lambda n: (len(directory.names[n]), _KINDS.get(directory.kinds[n])))
        self._nodes = ints(nodes)
        self._kinds = ints(_KINDS.get(directory.kinds[node], -1) for node in nodes)
        postings: dict[str, list[int]] = {}
        self._whole: dict[str, list[int]] = {}
        self._before_brackets: dict[str, list[int]] = {}
        lengths = []
        for rank, node in enumerate(nodes):
            names = [words_of(name) for name in (directory.names[node], *directory.aliases.get(node, ()))]
            lengths.append(len(names[0]))
            if " (" in directory.names[node]:
                start = "".join(words_of(directory.names[node].partition(" (")[0]))
                self._before_brackets.setdefault(start, []).append(rank)
            for word in {word for words in names for word in words}:
                postings.setdefault(word, []).append(rank)
            for whole in {"".join(words) for words in names}:
                self._whole.setdefault(whole, []).append(rank)
        self._lengths = ints(lengths)
        self._words = sorted(postings)
        places = ints(place for place, word in enumerate(self._words) for _ in postings[word])
        self._postings = Links(places, ints(rank for word in self._words for rank in postings[word]))
        self._by_length: dict[int, list[str]] = {}
        self._by_trigram: dict[str, list[int]] = {}
        for place, word in enumerate(self._words):
            if not word.isdigit():
                self._by_length.setdefault(len(word), []).append(word)
                # A word's own beginning is found among the prefixes.
                for trigram in _trigrams(word[1:]):
                    self._by_trigram.setdefault(trigram, []).append(place)

    def search(self, text: str, kinds: tuple[str, ...] = ()) -> tuple[Ints, Floats]:
        """The entities that have every word of the text, with their scores, in no order."""
        ranks, scores = self._found(words_of(text)[:_MOST_WORDS], kinds)
        return self._nodes[ranks], scores

    def search_without_generic_words(self, text: str, kinds: tuple[str, ...], best: float) -> tuple[Ints, Floats]:
        """Without words such as "chip", where the `best` score with them was a poor one: B200 is no GB200 Superchip."""
        words = words_of(text)[:_MOST_WORDS]
        rest = _GENERIC.sub("", " ".join(words)).split() if best < _WORD_MATCH else words
        ranks, scores = self._found(rest, kinds) if rest != words else _NONE
        if scores.max(initial=0) <= best:
            ranks, scores = _NONE
        return self._nodes[ranks], scores * _ONE_WORD_LESS

    def search_without_a_word(self, text: str, kinds: tuple[str, ...] = ()) -> tuple[Ints, Floats]:
        """Those that have all its words but one. Rare words count for more."""
        words = words_of(text)[:_MOST_WORDS]
        found = (self._found(words[:n] + words[n + 1 :], kinds) for n in range(len(words)))
        each = [hits for hits in found if len(hits.ranks)]
        each.sort(key=lambda hits: len(hits.ranks))
        ranks, scores = _merged([Hits(h.ranks, h.scores * (_ONE_WORD_LESS - n / 50)) for n, h in enumerate(each)])
        return self._nodes[ranks], scores

    def nearest(self, text: str, kinds: tuple[str, ...] = ()) -> Ints:
        """As `search`, best first, or failing that the entities that have the text's rarest words."""
        words = words_of(text)[:_MOST_WORDS]
        found = self._found(words, kinds)
        if not len(found.ranks):
            scores = np.zeros(len(self._nodes))
            for hits in map(self._hits, words):
                scores[hits.ranks] += hits.scores / np.log(len(hits.ranks) + 2)
            ranks = np.flatnonzero(scores)
            found = self._of_kinds(Hits(ranks, scores[ranks]), kinds)
        return self._nodes[found.ranks[(-found.scores).argsort(kind="stable")]]

    def _found(self, words: list[str], kinds: tuple[str, ...]) -> Hits:
        if not words:
            return _NONE
        hits = self._all_of(words)
        # GPT4 is a slip away from every GPT, and one space from GPT-4.
        split = [part for w in words for part in ([w] if self._is_word(w) else _LETTERS_OR_DIGITS.findall(w))]
        if len(words) < len(split) <= _MOST_WORDS and all(map(self._is_word, split)):
            apart = self._all_of(split)
            if len(apart.ranks):
                sure = hits.scores > _SLIP
                hits = _merged([apart, Hits(hits.ranks[sure], hits.scores[sure])])
        if not len(hits.ranks):
            hits = next((found for found in map(self._all_of, self._respaced(words)) if len(found.ranks)), _NONE)
        each = [Hits(hits.ranks, hits.scores + _NO_OTHER_WORD * (self._lengths[hits.ranks] <= len(words)))]
        for names, score in ((self._whole, _WHOLE_NAME), (self._before_brackets, _BEFORE_BRACKETS)):
            if ranks := names.get("".join(words)):
                each.append(Hits(ints(ranks), np.full(len(ranks), score)))
        return self._of_kinds(_merged(each), kinds)

    def _of_kinds(self, hits: Hits, kinds: tuple[str, ...]) -> Hits:
        if not kinds:
            return hits
        wanted = _are_among(kinds)[self._kinds[hits.ranks]]
        return Hits(hits.ranks[wanted], hits.scores[wanted])

    def _respaced(self, words: list[str]) -> list[list[str]]:
        """The words with one space left out, or put in where that gives two known words."""
        joined = [[*words[:n], words[n] + words[n + 1], *words[n + 2 :]] for n in range(len(words) - 1)]
        return joined + [
            [*words[:n], word[:cut], word[cut:], *words[n + 1 :]]
            for n, word in enumerate(words)
            for cut in range(2, min(len(word), 20))
            if self._is_word(word[:cut]) and self._is_word(word[cut:])
        ]

    def _is_word(self, word: str) -> bool:
        place = bisect_left(self._words, word)
        return self._words[place : place + 1] == [word]

    def _all_of(self, words: list[str]) -> Hits:
        each = sorted((self._hits(word) for word in words), key=lambda hits: len(hits.ranks))
        if not each or not len(each[0].ranks):
            return _NONE
        if len(each) == 1:
            return each[0]
        ranks, scores = each[0]
        for other in each[1:]:
            places = np.minimum(np.searchsorted(other.ranks, ranks), len(other.ranks) - 1)
            shared = other.ranks[places] == ranks
            ranks, scores = ranks[shared], scores[shared] + other.scores[places[shared]]
        return Hits(ranks, scores / len(each))

    def _hits(self, word: str) -> Hits:
        postings = self._postings
        first, end = bisect_left(self._words, word), bisect_left(self._words, word + "\U0010ffff")
        parts = []
        if is_word := self._is_word(word):
            parts.append((postings.of_all([first]), _WORD_MATCH))
        if end > first + is_word:
            parts.append((postings.values[postings.span(first + is_word).start : postings.span(end - 1).stop], _PREFIX))
        if len(word) >= 3 and not word.isdigit():
            if containing := self._containing(word):
                parts.append((postings.of_all(containing), _INFIX))
            if not is_word:
                parts += self._slips(word)
        return _best(parts)

    def _containing(self, word: str) -> list[int]:
        rarest = min((self._by_trigram.get(trigram, []) for trigram in _trigrams(word)), key=len)
        return [place for place in rarest if self._words[place].find(word) > 0]

    def _slips(self, word: str) -> list[tuple[Ints, float]]:
        allowed = 1 if len(word) < 7 else 2
        near = [
            (distance, bisect_left(self._words, found))
            for length in range(len(word) - allowed, len(word) + allowed + 1)
            for found, distance, _ in process.extract(
                word, self._by_length.get(length, []), scorer=OSA.distance, score_cutoff=allowed, limit=None
            )
        ]
        return [
            (self._postings.of_all(place for found, place in near if found == distance), _SLIP / distance)
            for distance in sorted({distance for distance, _ in near})
        ]
