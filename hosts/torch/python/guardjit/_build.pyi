VERSION: str
TORCH: tuple[str, str]
