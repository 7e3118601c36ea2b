"""Words, search terms and name keys. All are 64-bit hashes of folded text, so that no stage needs a vocabulary."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex
import Stemmer
from xxhash import xxh3_64_intdigest

from ngm_core.arrays import Array, expand

STOP_WORDS = frozenset(
    """a about above after again against all also although am among an and another any are as at be because been
    before being below between both but by can could did do does doing down during each either few for from further
    had has have having he her here hers herself him himself his how however i if in into is it its itself just me
    more most my neither no nor not of off on once only or other our ours out over own s she should since so some such
    t than that the their theirs them themselves then there these they this those though through to too under until
    up upon very was we were what when where whereas whether which while who whom whose why with within would you
    your yours""".split()  # noqa: SIM905
)

# Scripts written without spaces, and Korean, whose particles attach to the word.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
# A word of a spaced script, or one unspaced character together with the next: those are searched by bigrams.
# C++ and C# are words of their own.
SIGNED_LETTER = r"[A-Za-z](?:\+\+|#(?![A-Za-z]))"
TOKEN = regex.compile(
    rf"(?|({SIGNED_LETTER}|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+)|(?=([{UNSPACED}]{{1,2}})).)", regex.V1
)
_ASCII_TOKEN = re.compile(f"{SIGNED_LETTER}|[A-Za-z0-9]+")  # the same on plain text, and several times faster
UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
_STARTS_UNSPACED = UNSPACED_RUN.match
_HAS_LATIN = regex.compile(r"\p{Latin}").search
_ACCENTS = regex.compile(r"[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
LARGEST_KEY = 2**63 - 1
_MULTIPLIER = 0x9E3779B97F4A7C15

Languages = tuple[str, ...]  # ISO 639-1 codes
ENGLISH: Languages = ("en",)


class Word(NamedTuple):
    key: int  # of the folded word; names are made of these
    term: int  # of its stem; 0 for a stop word
    capital: bool  # does not start with a lower-case letter


def hash_text(text: str) -> int:
    """63 bits, so that it fits a signed column."""
    return xxh3_64_intdigest(text.encode()) >> 1


def valid_text(text: str) -> str:
    """JSON and file names can hold half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def fold(text: str) -> str:
    """Without case, accents or width variants."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def has_stemmer(language: str) -> bool:
    try:
        Stemmer.Stemmer(language)
    except KeyError:
        return False
    return True


@lru_cache(maxsize=8)
def _word_reader(languages: Languages) -> Callable[[str], Word]:
    """A word goes through the stemmer of each language in turn. So it has the same term wherever it stands, and nothing
    has to tell the language of a short question or of a name."""
    stemmers = [Stemmer.Stemmer(language, 0) for language in languages]
    lock = threading.Lock()  # a stemmer serves one thread at a time

    @lru_cache(maxsize=1 << 18)
    def read(token: str) -> Word:
        folded = fold(token)
        if _STARTS_UNSPACED(folded):
            return Word(key=hash_text(folded[0]), term=hash_text(folded), capital=True)
        # Latin script is stemmed without its accents, which people leave out. In Cyrillic, й is a letter of its own.
        stem = folded if folded.isascii() or _HAS_LATIN(folded) else token.casefold()
        with lock:
            for stemmer in stemmers:
                stem = stemmer.stemWord(stem)
        is_stop = folded in STOP_WORDS and not (len(token) > 1 and token.isupper())  # "WHO", "IT"
        return Word(key=hash_text(folded), term=0 if is_stop else hash_text(fold(stem)), capital=not token[0].islower())

    return read


def word(token: str, languages: Languages = ENGLISH) -> Word:
    return _word_reader(languages)(token)


def tokens(text: str) -> list[str]:
    return _ASCII_TOKEN.findall(text) if text.isascii() else TOKEN.findall(unicodedata.normalize("NFC", text))


def words(text: str, languages: Languages = ENGLISH) -> list[Word]:
    return list(map(_word_reader(languages), tokens(text)))


def content_tokens(text: str) -> list[str]:
    """Those that are no stop words."""
    return [token for token in tokens(text) if word(token).term]


def terms(text: str) -> list[int]:
    return [each.term for each in words(text) if each.term]


class WordColumns(NamedTuple):
    """The fields of `Word`, for many words."""

    keys: Array
    terms: Array
    capitals: Array


def as_columns(found: Iterable[Word]) -> WordColumns:
    keys, term_keys, capitals = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3).T.copy()
    return WordColumns(keys, term_keys, capitals.astype(bool))


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> int:
    """Equal for names that differ only in case, accents and punctuation. 0 for a name with no word."""
    key = 0
    for each in words(name):
        key = (key * _MULTIPLIER + each.key) & LARGEST_KEY
    return key


def phrase_keys(keys: Array, longest: int) -> Array:
    """[longest, words]: at [n - 1, i], the `name_key` of the n words from word i on. Meaningless past the end."""
    padded = np.concatenate([keys, np.ones(longest, np.int64)]).view(np.uint64)
    phrases = np.empty((longest, len(keys)), np.uint64)
    phrases[0] = padded[: len(keys)]
    for extra in range(1, longest):
        phrases[extra] = phrases[extra - 1] * np.uint64(_MULTIPLIER) + padded[extra : extra + len(keys)]
    return phrases.view(np.int64) & LARGEST_KEY


def trigrams(names: list[str]) -> tuple[Array, Array]:
    """The character trigrams of folded names, padded with a space: each one's name, and its key."""
    padded = [f" {name[:48]} " for name in names]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.int64)
    lengths = np.array([len(name) for name in padded], np.int64)
    owner, at = expand(lengths.cumsum() - lengths, lengths - 2)
    return owner, codes[at] << 42 | codes[at + 1] << 21 | codes[at + 2]
