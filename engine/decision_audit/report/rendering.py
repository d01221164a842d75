"""From an outline to HTML."""

import re
from collections.abc import Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from decision_audit.report.outline import Chapter, Opening

# A backtick inside a word belongs to the name.
NAME = re.compile(r"`(.+?)`(?![\w`])", re.DOTALL)


def prose(text: str) -> Markup:
    """Escapes the text, and sets the names in backticks as code."""
    return Markup(NAME.sub(r"<code>\1</code>", str(escape(text))))


def headline(text: str) -> Markup:
    """As prose, but a name stays on one line with the punctuation after it."""
    return Markup(re.sub(r"<code>.*?</code>[,.:]?", r"<span>\g<0></span>", str(prose(text)), flags=re.DOTALL))


def plain(text: str) -> str:
    return NAME.sub(r"\1", text)


_templates = Environment(
    loader=PackageLoader("decision_audit.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {"prose": prose, "headline": headline, "plain": plain}


def render_page(opening: Opening, chapters: Sequence[Chapter]) -> str:
    return _templates.get_template("page.html").render(opening=opening, chapters=chapters)


def render_notice(headline: str, paragraphs: Sequence[str], links: Mapping[str, str]) -> str:
    """A page with no result on it. `links` holds addresses by their words."""
    return _templates.get_template("notice.html").render(headline=headline, paragraphs=paragraphs, links=links)
