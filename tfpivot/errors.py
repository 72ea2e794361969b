"""The one exception that is shown to users without a traceback."""


class UserError(Exception):
    """A mistake the user can put right. The message names the file, the line and the cure."""
