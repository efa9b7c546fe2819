extends: fast
agents:
  glossary:
    class: glossary_agent.py:Glossary
    terms: terms.tsv
  arbiter:
    votes: {glossary: 3}  # three times the weight of all the others together
