"""The language of a study."""

Language = str
