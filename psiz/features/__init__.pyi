from .images import from_images as from_images
from .text import from_text as from_text
