"""What depends on the release of PyTorch or CPython, and how we patch Dynamo."""
