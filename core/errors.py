"""The failures that a user can do something about.

Each message is a sentence that names the cause and the cure. Front ends show it as it is, with no traceback.
"""


class SaidonceError(Exception):
    """Base of every expected failure."""


class ConfigError(SaidonceError):
    """The config file, a flag or a variable holds a value that cannot be used."""


class InputError(SaidonceError):
    """A file or a text that was handed in cannot be used."""


class NotFoundError(SaidonceError):
    """No proposal, rule or line answers to the given name."""


class StoreError(SaidonceError):
    """The store cannot be opened or written."""


class WriteError(SaidonceError):
    """A memory file cannot be read or written. Nothing was changed."""


class StaleError(WriteError):
    """Something changed after its preview was made. Make a fresh preview."""


class ModelError(SaidonceError):
    """A model gave no usable answer, or may not be asked."""


EXPECTED = (SaidonceError, OSError)
"""What a front end catches, and shows through `sentence_for`."""


def sentence_for(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'The system'}: {error.strerror or error}. Mend that and try again."
    return str(error)
