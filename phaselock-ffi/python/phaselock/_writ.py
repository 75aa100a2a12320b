"""Writ: build, open and search an index."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from ._boundary import Handle, InvalidError, StrPath, call, check, create, dumps, ffi, lib, listed, text

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Rule:
    """One rule. The title and the statement are what gets embedded."""

    id: str
    title: str
    statement: str = ""
    details: str = ""
    severity: str = "medium"
    languages: Sequence[str] = ()
    paths: Sequence[str] = ()


@dataclass(frozen=True)
class Hit:
    """A rule that was found. A higher score is better."""

    id: str
    title: str
    score: float


def _rows(vectors: ArrayLike | None, count: int) -> tuple[Any, int]:
    if vectors is None:
        return ffi.NULL, 0
    import numpy

    rows = numpy.ascontiguousarray(vectors, dtype=numpy.float32)
    if rows.ndim != 2 or len(rows) != count or (count and not rows.size):
        raise InvalidError(f"give {count} vectors as the rows of one array, not the shape {rows.shape}")
    return ffi.from_buffer("float[]", rows), rows.size


class Index(Handle):
    """A searchable rule book, from `build` or `open`.

    `model` is the installed one if there is one by default, `True` to insist on it, `False` for none, or the path of
    a packed model.
    """

    @classmethod
    def build(
        cls,
        rules: Iterable[Rule | Mapping[str, Any]],
        *,
        vectors: ArrayLike | None = None,
        model: bool | StrPath | None = None,
    ) -> Index:
        """Builds an index in memory. `vectors` has a row for each rule, from any model."""
        plain = [asdict(rule) if isinstance(rule, Rule) else dict(rule) for rule in rules]
        index = cls()
        index._pointer = create(
            "Index", lib.phaselock_index_build, dumps(plain), dumps({"model": model}), *_rows(vectors, len(plain))
        )
        return index

    @classmethod
    def open(cls, path: StrPath, *, model: bool | StrPath | None = None) -> Index:
        """Opens a saved index."""
        index = cls()
        index._pointer = create("Index", lib.phaselock_index_open, text(path), dumps({"model": model}))
        return index

    def save(self, path: StrPath) -> None:
        """Writes the index, replacing any earlier file in one step."""
        check(lib.phaselock_index_save(self._handle, text(path)))

    def __len__(self) -> int:
        return int(lib.phaselock_index_length(self._handle))

    def search(
        self,
        query: str,
        k: int = 5,
        *,
        vector: ArrayLike | None = None,
        languages: Iterable[str] = (),
        paths: Iterable[StrPath] = (),
    ) -> list[Hit]:
        """The best `k` rules for a text, and for its `vector` if the index has your own."""
        vectors: Any = None if vector is None else [vector]
        return self.search_batch([query], k, vectors=vectors, languages=languages, paths=paths)[0]

    def search_batch(
        self,
        queries: Iterable[str],
        k: int = 5,
        *,
        vectors: ArrayLike | None = None,
        languages: Iterable[str] = (),
        paths: Iterable[StrPath] = (),
    ) -> list[list[Hit]]:
        """The best `k` rules for each text. `vectors` has a row for each."""
        texts = listed(queries)
        request = dumps({"texts": texts, "k": k, "languages": listed(languages), "paths": listed(paths)})
        batch = call(lib.phaselock_index_search, self._handle, request, *_rows(vectors, len(texts)))
        return [[Hit(hit["id"], hit["title"], hit["score"]) for hit in results["hits"]] for results in batch["results"]]
