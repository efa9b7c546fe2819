"""Questions about single cells."""

from somagent.runs.diff import LinkChange as LinkChange
from somagent.runs.diff import SenseChange as SenseChange
from somagent.runs.diff import diff as diff
from somagent.runs.why import why as why
