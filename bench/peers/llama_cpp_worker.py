"""llama_cpp_worker.py MODEL THREADS: llama-cpp-python, answering one JSON chat request on each line."""

import importlib
import json
import sys

if __name__ == "__main__":
    threads = int(sys.argv[2])
    # Its default context of 512 tokens cannot hold a schema.
    llama = importlib.import_module("llama_cpp").Llama(
        sys.argv[1], n_ctx=4096, n_threads=threads, n_threads_batch=threads, verbose=False
    )
    for line in sys.stdin:
        print(json.dumps(llama.create_chat_completion(**json.loads(line))), flush=True)
