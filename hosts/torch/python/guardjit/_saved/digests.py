"""What the fingerprints of Dynamo's frames and those of a CodeCache are both made with."""

import hashlib
import operator
import re

# All of a code object but its constants, and where it was written.
code_fields = operator.attrgetter(
    *("co_qualname", "co_code", "co_exceptiontable", "co_flags", "co_names", "co_varnames"),
    *("co_freevars", "co_cellvars", "co_argcount", "co_posonlyargcount", "co_kwonlyargcount"),
)


def digest(value: object) -> str:
    """Of a value whose repr is the same in every process."""
    data = value if type(value) is bytes else ascii(value).encode()
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def shortened(text: str) -> str:
    """A fingerprint as a report shows it."""
    return re.sub(r"( #\w{6})\w+$", r"\1", text)
