"""From a request in words to what it asks for."""

from mavscout.query.language.parser import parse
from mavscout.query.language.request import Relation, Request, Target

__all__ = ["Relation", "Request", "Target", "parse"]
