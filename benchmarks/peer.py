"""llama-server, as the xllamacpp wheel ships it, on loopback.

python -m benchmarks.peer MODEL.gguf PORT [--flash] [--ngram] [--context N] [--threads N] [--slots N]
"""

import argparse
import threading

import xllamacpp

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("port", type=int)
    parser.add_argument("--flash", action="store_true")
    parser.add_argument("--ngram", action="store_true")
    parser.add_argument("--context", type=int, default=8192)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--slots", type=int, default=1)
    options = parser.parse_args()

    params = xllamacpp.CommonParams()
    params.model.path = options.model
    params.hostnames, params.port = ["127.0.0.1"], options.port
    params.use_jinja, params.ui, params.warmup, params.verbosity = True, False, False, 0
    params.n_ctx, params.n_parallel = options.context, options.slots
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options.threads
    flash = xllamacpp.llama_flash_attn_type
    params.flash_attn_type = (
        flash.LLAMA_FLASH_ATTN_TYPE_ENABLED if options.flash else flash.LLAMA_FLASH_ATTN_TYPE_DISABLED
    )
    if options.ngram:
        params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    server = xllamacpp.Server(params)
    threading.Event().wait()
