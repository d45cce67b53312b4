"""The phrase list: reads a call's dialogue with no model."""

from agents.extraction.dialogue.dictionary import BadDictionary, Dictionary, load_dictionary
from agents.extraction.dialogue.listening import listen, settled_by_own_entries

__all__ = ["BadDictionary", "Dictionary", "listen", "load_dictionary", "settled_by_own_entries"]
