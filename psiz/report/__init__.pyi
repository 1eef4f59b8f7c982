from .page import Page as Page
from .page import Section as Section
