"""What every route shares: credentials, problem replies, guards, headers, static files and the API's documentation."""

from app.web.caller import Caller
from app.web.links import path_for
from app.web.progress import WhileConnected

__all__ = ["Caller", "WhileConnected", "path_for"]
