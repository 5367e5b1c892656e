"""Writes reference.json with Hugging Face's transformers, for the Go tests.

Run it in this folder, with torch and transformers installed. The argument is a
folder that holds a full copy of each model; without it they come from the hub.
"""

import base64
import json
import sys

import tokenizers
import torch
import transformers

STORY = "The nightly export stalled because the replica lagged, so we moved it to the primary. "
TEXTS = [
    "",
    "Users can't log in",
    "Authentication fails after a password reset.",
    "Café déjà vu: naïve Ångström, İstanbul, Straße, ΟΔΥΣΣΕΥΣ, cafe\u0301, Йошкар-Ола, ǅ ﬁ Ｆｕｌｌ",
    "数据库连接超时了。ログインできません、パスワード 로그인 실패 𠮷 豈",
    "ship it 🚀🔥 👨\u200d👩\u200d👧 ❤\ufe0f 🇫🇷 ok👍done",
    "nul\0byte bell\a esc\x1b[31mred\x1b[0m tab\there\r\nvt\vff\fnel\x85 zero\u200bwidth soft\xadhyphen \ufeff\ufffd\ue000 nb\xa0sp\u2028line\u3000wide",
    'func (s *Store) Get(ctx context.Context, id int64) (*Row, error) {\n\treturn s.db.QueryRow("SELECT * FROM t WHERE a<>$1 AND b^c|d~`e`", id) // ##fix snake_case\n}',
    "a" * 100 + " " + "b" * 101 + " " + "é" * 100 + " pneumonoultramicroscopicsilicovolcanoconiosis " + "deadbeef" * 200 + " end",
    "[CLS] one[SEP]two [sep] [MASK] [PAD][UNK] [unused1] [ SEP ] [SEP",
    "“quotes” — dashes… ¿qué? §3 ±5 €9 ©2 x² ½ → ≠ مرحبا بالعالم שלום नमस्ते สวัสดี",
    STORY * 40,
]
PAIRS = [
    ("why can't users log in", "Users cannot log in because authentication fails after a password reset.", 512),
    ("why can't users log in", "The invoice total is rounded once for each line.", 512),
    ("", "", 512),
    ("literal [SEP] marker", TEXTS[4] + TEXTS[5] + TEXTS[7], 512),
    ("why did the export stall", STORY * 40, 512),
    ("why did the export stall", STORY * 40, 64),
    (STORY * 9, "replica lag", 64),
    (STORY * 3, STORY * 2, 64),
    (STORY * 2, STORY * 3, 64),
    (STORY * 9, STORY * 12, 65),
]


def location(name: str) -> str:
    return f"{sys.argv[1]}/{name.split('/')[1]}" if len(sys.argv) > 1 else name


def embeddings(name: str, limit: int, query: str, passage: str) -> list[dict[str, object]]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(location(name))
    model = transformers.AutoModel.from_pretrained(location(name)).eval()
    rows: list[dict[str, object]] = []
    for i, text in enumerate(TEXTS):
        is_query = i % 2 == 1
        inputs = tokenizer((query if is_query else passage) + text, truncation=True, max_length=limit, return_tensors="pt")
        vector = torch.nn.functional.normalize(model(**inputs).last_hidden_state.mean(1))[0]
        packed = (vector * 32767).round().numpy().astype("<i2").tobytes()
        rows.append({"model": name, "text": text, "isQuery": is_query, "limit": limit,
                     "ids": inputs["input_ids"][0].tolist(), "vector": base64.b64encode(packed).decode()})
    return rows


def scores(name: str) -> list[dict[str, object]]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(location(name))
    model = transformers.AutoModelForSequenceClassification.from_pretrained(location(name)).eval()
    rows: list[dict[str, object]] = []
    for query, text, limit in PAIRS:
        inputs = tokenizer([query], [text], truncation="longest_first", max_length=limit, return_tensors="pt")
        rows.append({"model": name, "query": query, "text": text, "limit": limit, "ids": inputs["input_ids"][0].tolist(),
                     "second": inputs["token_type_ids"][0].tolist().index(1), "score": round(model(**inputs).logits.item(), 5)})
    return rows


torch.set_grad_enabled(False)
cases = (
    embeddings("sentence-transformers/all-MiniLM-L6-v2", 256, "", "")
    + embeddings("intfloat/e5-small-v2", 512, "query: ", "passage: ")
    + scores("cross-encoder/ms-marco-MiniLM-L6-v2")
)
made_with = ", ".join(f"{module.__name__} {module.__version__}" for module in (transformers, tokenizers, torch))
lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
with open("reference.json", "w", encoding="ascii", newline="\n") as out:
    out.write(f'{{"madeWith":"{made_with}","cases":[\n{lines}\n]}}\n')
