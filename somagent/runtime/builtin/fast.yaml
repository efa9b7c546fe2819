description: Statistics and spelling. Needs nothing; any language.
agents:
  cognate:
  lexical:
  arbiter:
