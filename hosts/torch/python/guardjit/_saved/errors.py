"""The two ordinary ways in which saving and loading end early."""


class UnsavableError(Exception):
    """The entry has something that another process could not find, make or check."""


class MisfitError(Exception):
    """Something that a saved entry relied on is not in this process as it was in that one."""

    def __init__(self, place: str, saved: str, found: str = "absent") -> None:
        super().__init__(place, saved, found)
