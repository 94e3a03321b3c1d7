"""The one error that users see."""


class InputError(ValueError):
    """The data or the settings cannot be used. The message names the cause and the cure."""
