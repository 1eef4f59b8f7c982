"""Sphinx settings. `make docs` builds the site, which needs no network to build or to read."""

import inspect

from sphinx.util.inspect import stringify_signature

import psiz
from psiz._internal.framework import import_quietly

import_quietly("keras")

project = "psiz"
release = psiz.__version__

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
]
templates_path = ["_templates"]
myst_heading_anchors = 3
highlight_language = "text"

default_role = "py:obj"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "show-inheritance": True,
    "inherited-members": "Behavior, Layer, Observations, PsychologicalEmbedding, Trials",
    "exclude-members": "build, from_config, get_config",
}
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False  # Keras's are Markdown
autodoc_typehints = "none"  # the docstrings give shapes, which say more
napoleon_google_docstring = False
napoleon_use_param = False  # a shape such as (n_trial,) is not a name to link to
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"psiz {release}"
html_show_copyright = False
html_copy_source = False


def constructor_signature(app, what, name, obj, options, signature, returns):
    """Keras's `__new__` hides a layer's arguments."""
    if what == "class" and signature == "(*args, **kwargs)":
        arguments = inspect.signature(obj.__init__)
        arguments = arguments.replace(parameters=list(arguments.parameters.values())[1:])
        return stringify_signature(arguments, show_annotation=False), None


def skip_foreign(app, what, name, obj, skip, options):
    """Of a class, list the methods and properties that psiz wrote, not Keras or scikit-learn."""
    home = getattr(getattr(obj, "fget", obj), "__module__", None) or ""
    return True if what != "module" and not home.startswith("psiz.") else None


def keep_colons(app, what, name, obj, options, lines):
    """Napoleon takes the words before a colon in a property's first line for its type."""
    if what == "property" and lines:
        lines[:0] = ["..", ""]  # an empty comment


def setup(app):
    app.connect("autodoc-process-docstring", keep_colons, priority=400)
    app.connect("autodoc-process-signature", constructor_signature)
    app.connect("autodoc-skip-member", skip_foreign)
