"""Why a command ends early, and the exit code that says so."""

from enum import IntEnum


class ExitCode(IntEnum):
    FAULT = 1
    USAGE = 2
    DATA = 3
    SERVER = 4
    EVIDENCE = 5
    INTERRUPTED = 130


class CommandError(Exception):
    """`code` is stable, like that of the API's problem documents."""

    def __init__(self, exit_code: ExitCode, code: str, message: str) -> None:
        super().__init__(message)
        self.exit_code, self.code, self.message = exit_code, code, message


def misuse(message: str) -> CommandError:
    return CommandError(ExitCode.USAGE, "invalid_command", message)
