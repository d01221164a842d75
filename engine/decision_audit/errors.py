"""The one error the engine raises on purpose."""


class InputError(Exception):
    """The request or its data cannot be used. `code` is stable; `message` names the cause and the fix."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
