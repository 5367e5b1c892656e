"""Converts a BERT model's folder to a GGUF file, for llama.cpp to serve in tests.

usage: python3 to_gguf.py FOLDER OUTPUT
"""

import json
import re
import struct
import sys
from pathlib import Path

NAMES = {
    "embeddings.word_embeddings": "token_embd",
    "embeddings.position_embeddings": "position_embd",
    "embeddings.token_type_embeddings": "token_types",
    "embeddings.LayerNorm": "token_embd_norm",
    "attention.self.query": "attn_q",
    "attention.self.key": "attn_k",
    "attention.self.value": "attn_v",
    "attention.output.dense": "attn_output",
    "attention.output.LayerNorm": "attn_output_norm",
    "intermediate.dense": "ffn_up",
    "output.dense": "ffn_down",
    "output.LayerNorm": "layer_output_norm",
}
UINT32, FLOAT32, BOOL, STRING, ARRAY = 4, 6, 7, 8, 9
ALIGNMENT = 32
MEAN_POOLING = 1


def string(text: str) -> bytes:
    return struct.pack("<Q", len(text.encode())) + text.encode()


def typed(value: bool | int | float | str | list[str]) -> bytes:
    if isinstance(value, bool):
        return struct.pack("<I?", BOOL, value)
    if isinstance(value, int):
        return struct.pack("<II", UINT32, value)
    if isinstance(value, float):
        return struct.pack("<If", FLOAT32, value)
    if isinstance(value, str):
        return struct.pack("<I", STRING) + string(value)
    return struct.pack("<IIQ", ARRAY, STRING, len(value)) + b"".join(map(string, value))


def piece(token: str) -> str:
    """llama.cpp marks where a word starts, where BERT marks where it goes on."""
    if re.fullmatch(r"\[.+\]", token):
        return token
    return token[2:] if token.startswith("##") else "\u2581" + token


folder = Path(sys.argv[1])
config = json.loads((folder / "config.json").read_bytes())
tokens = (folder / "vocab.txt").read_text("utf-8").removesuffix("\n").split("\n")
settings = {
    "general.architecture": "bert",
    "bert.block_count": config["num_hidden_layers"],
    "bert.context_length": config["max_position_embeddings"],
    "bert.embedding_length": config["hidden_size"],
    "bert.feed_forward_length": config["intermediate_size"],
    "bert.attention.head_count": config["num_attention_heads"],
    "bert.attention.layer_norm_epsilon": config["layer_norm_eps"],
    "bert.attention.causal": False,
    "bert.pooling_type": MEAN_POOLING,
    "tokenizer.ggml.model": "bert",
    "tokenizer.ggml.token_type_count": config["type_vocab_size"],
    "tokenizer.ggml.tokens": [piece(token) for token in tokens],
}

weights = (folder / "model.safetensors").read_bytes()
start = 8 + int.from_bytes(weights[:8], "little")
entries: list[bytes] = []
data = bytearray()
for name, tensor in json.loads(weights[8:start]).items():
    match = re.fullmatch(r"(?:encoder\.layer\.(\d+)\.)?(.+)\.(weight|bias)", name)
    if match and match[2] in NAMES:
        block = f"blk.{match[1]}." if match[1] else ""
        shape = tensor["shape"][::-1]
        entries.append(string(f"{block}{NAMES[match[2]]}.{match[3]}") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, len(data)))
        first, last = tensor["data_offsets"]
        data += weights[start + first : start + last] + bytes((first - last) % ALIGNMENT)

header = b"GGUF" + struct.pack("<IQQ", 3, len(entries), len(settings))
header += b"".join(string(key) + typed(value) for key, value in settings.items()) + b"".join(entries)
Path(sys.argv[2]).write_bytes(header + bytes(-len(header) % ALIGNMENT) + data)
