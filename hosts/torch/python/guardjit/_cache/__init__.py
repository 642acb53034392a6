"""CodeCache, for any JIT that is driven from Python. Nothing here imports PyTorch."""
