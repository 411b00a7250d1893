"""The exceptions: one for each of the command's exit statuses 1 to 3."""


class ExtractError(Exception):
    """`code` is for programs, and `message` names the cause and the remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class DocumentError(ExtractError):
    """A document gave no value. `code` is that of its record: "unreadable", "incomplete" ..."""

    id: str = ""

    def __str__(self) -> str:
        return f"{self.id}: {super().__str__()}"


class UsageError(ExtractError, ValueError):
    """The schema, the profile or an option cannot be used."""


class ModelError(ExtractError):
    """The model or the device cannot be used."""
