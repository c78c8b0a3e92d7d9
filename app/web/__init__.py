"""What every route shares: credentials, problem replies, guards, headers, static files and the API's documentation."""

from app.web.caller import Caller
from app.web.headers import content_security_policy
from app.web.links import path_for
from app.web.problems import Problem

__all__ = ["Caller", "Problem", "content_security_policy", "path_for"]
