extends: default
agents:
  dates:
    class: dates_agents.py:Dates
  calendar:
    class: dates_agents.py:Calendar
    months: [Januar, Februar, März, April, Mai, Juni, Juli, August, September, Oktober, November, Dezember]
