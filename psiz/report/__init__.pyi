from .analysis import Analysis as Analysis
from .analysis import analyze as analyze
from .page import Page as Page
from .page import Section as Section
