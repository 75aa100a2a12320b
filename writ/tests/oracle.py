"""Prints the reference token ids and f32 embedding of each text: oracle.py TOOLS TEXTS.json"""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

tools, texts = map(Path, sys.argv[1:])
tokenizer = Tokenizer.from_file(str(tools / "model/tokenizer.json")).compile()
session = onnxruntime.InferenceSession(str(tools / "onnx/model.onnx"))

answers = []
for text in json.loads(texts.read_text(encoding="utf-8")):
    encoding = tokenizer.encode(text)
    ids = np.array([encoding.ids[: sum(encoding.attention_mask)]], dtype=np.int64)
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
    mean = session.run(None, feed)[0][0].mean(axis=0)
    answers.append([ids[0].tolist(), (mean / np.linalg.norm(mean)).tolist()])
json.dump(answers, sys.stdout)
