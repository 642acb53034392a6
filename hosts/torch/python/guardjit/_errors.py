"""The exceptions that users may catch."""


class UnsupportedError(RuntimeError, ImportError):
    """guardjit cannot work with this PyTorch or Python, and has changed nothing."""


class CrossCheckError(RuntimeError):
    """guardjit's engines disagreed, or accepted a frame that Dynamo's guards reject."""


class TraceError(ValueError):
    """A build has made a guard that cannot be checked, or that fails on the build's own call."""
