"""The peer: ONNX Runtime (int8, unpadded), tantivy and hnswlib, warm in one process."""

import re
from collections.abc import Sequence
from typing import Any

import hnswlib
import numpy
import onnxruntime
import tantivy
from rig import TOOLS
from tokenizers import Tokenizer

CANDIDATES = 50
BATCH = 32


class Stack:
    def __init__(self) -> None:
        tokenizer = Tokenizer.from_file(str(TOOLS / "model/tokenizer.json"))
        tokenizer.padding = None
        self.tokenizer = tokenizer.compile()
        self.session = onnxruntime.InferenceSession(str(TOOLS / "onnx/model_quantized.onnx"))

    def embed(self, texts: Sequence[str]) -> Any:
        """Texts of one length go in together, which is its fastest way without padding."""
        pieces = [list(self.tokenizer.encode(text).ids) for text in texts]
        by_length: dict[int, list[int]] = {}
        for number, ids in enumerate(pieces):
            by_length.setdefault(len(ids), []).append(number)
        vectors = numpy.empty((len(texts), 384), numpy.float32)
        for numbers in by_length.values():
            for start in range(0, len(numbers), BATCH):
                batch = numbers[start : start + BATCH]
                rows = numpy.array([pieces[number] for number in batch], numpy.int64)
                inputs = {"input_ids": rows, "attention_mask": numpy.ones_like(rows), "token_type_ids": 0 * rows}
                vectors[batch] = self.session.run(None, inputs)[0].mean(axis=1)
        return vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True)

    def index(self, rules: Sequence[dict[str, Any]], vectors: Any) -> None:
        self.graph = hnswlib.Index("ip", 384)
        self.graph.init_index(len(rules), ef_construction=200, M=16)
        self.graph.add_items(vectors)
        self.graph.set_ef(CANDIDATES)
        schema = tantivy.SchemaBuilder()
        for field in ("title", "text"):
            schema.add_text_field(field, tokenizer_name="en_stem")
        self.words = tantivy.Index(schema.build())
        writer = self.words.writer(num_threads=1)
        for rule in rules:
            writer.add_document(tantivy.Document(title=rule["title"], text=rule["text"]))
        writer.commit()
        writer.wait_merging_threads()
        self.words.reload()
        self.searcher = self.words.searcher()

    def candidates(self, text: str, vector: Any) -> tuple[Any, Any]:
        query = self.words.parse_query(" ".join(re.findall(r"\w+", text.lower())), ["title", "text"])
        return self.searcher.search(query, CANDIDATES, count=False).hits, self.graph.knn_query(vector, CANDIDATES, 1)[
            0
        ][0]

    def search(self, text: str) -> list[int]:
        lexical, nearest = self.candidates(text, self.embed([text]))
        scores: dict[int, float] = {}
        for ranking in ([address.doc for _, address in lexical], nearest.tolist()):
            for rank, rule in enumerate(ranking):
                scores[rule] = scores.get(rule, 0) + 1 / (60 + rank)
        return sorted(scores, key=scores.__getitem__, reverse=True)[:5]
