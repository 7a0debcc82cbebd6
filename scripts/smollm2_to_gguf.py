"""Converts a SmolLM2 checkpoint to a quantized GGUF file. llama.cpp's own converter needs PyTorch."""

import argparse
import ctypes
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray


def read_tensors(path: Path) -> Iterator[tuple[str, NDArray[np.uint16]]]:
    """A safetensors file is a length, that much JSON, and the tensors: here all bfloat16."""
    data = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    for name, tensor in json.loads(data[8:start].tobytes()).items():
        if name != "__metadata__":
            begin, end = tensor["data_offsets"]
            yield name, data[start + begin : start + end].view(np.uint16).reshape(tensor["shape"])


def pair_rotary_halves(weights: NDArray[np.uint16], heads: int) -> NDArray[np.uint16]:
    """Transformers rotates a head's first half against its second; llama.cpp rotates neighbours."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in control else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def add_tensors(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for source, weights in read_tensors(folder / "model.safetensors"):
        name = names[source.removesuffix(".weight")] + ".weight"
        heads = rotated.get(source.split(".")[-2])
        if weights.ndim == 1:
            writer.add_tensor(name, (weights.astype(np.uint32) << 16).view(np.float32))
        else:
            matrix = pair_rotary_halves(weights, heads) if heads else weights
            writer.add_tensor(name, matrix, raw_dtype=gguf.GGMLQuantizationType.BF16)


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, folder)
    add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class QuantizeParams(ctypes.Structure):
    """The start of llama_model_quantize_params. The rest keeps the library's defaults."""

    _fields_ = (("threads", ctypes.c_int32), ("file_type", ctypes.c_int32), ("rest", ctypes.c_void_p * 64))


@ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)  # type: ignore[untyped-decorator]
def log_errors(level: int, text: bytes, _data: int) -> None:
    ggml_log_level_error = 4
    if level == ggml_log_level_error:
        sys.stderr.buffer.write(text)


def quantize(library: Path, source: Path, target: Path, quantization: str) -> None:
    llama = ctypes.CDLL(str(library))
    llama.llama_log_set(log_errors, None)
    llama.llama_model_quantize_default_params.restype = QuantizeParams
    params = llama.llama_model_quantize_default_params()
    params.file_type = gguf.LlamaFileType[f"MOSTLY_{quantization}"]
    if llama.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(params)) != 0:
        sys.exit(f"error: could not quantize {source}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("quantization", help="such as Q4_K_M")
    parser.add_argument("libllama", type=Path)
    parser.add_argument("target", type=Path)
    arguments = parser.parse_args()
    whole, quantized = arguments.folder / "bf16.gguf", arguments.folder / "quantized.gguf"
    convert(arguments.folder, whole)
    quantize(arguments.libllama, whole, quantized, arguments.quantization)
    quantized.rename(arguments.target)


if __name__ == "__main__":
    main()
