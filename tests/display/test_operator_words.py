"""No message on the operator page names a flag, a command or a field."""

import ast
import re
from pathlib import Path

import pytest

from optaxon.core.reasons import ADVICE
from optaxon.display.pages.operator_words import for_the_operator

ROOT = Path(__file__).parents[2]
FOR_A_TERMINAL = re.compile(r"`| --[a-z]")
ASK = "Ask whoever looks after the station."


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("It is absent. Plug it in, or see `optaxon devices`.", "It is absent. Plug it in."),
        ("Check again (`optaxon ctl check`), or wait.", "Check again, or wait."),
        ("It is damaged. Export it with --station. Run `this`.", f"It is damaged. {ASK}"),
        ("Left out 1 row (1 not_tissue) of /a/not_tissue.", "Left out 1 row (1 not tissue) of /a/not_tissue."),
        ("The station's code is 'a --b. C `not_tissue`'.", "The station's code is 'a --b. C `not_tissue`'."),
        (
            "That value cannot be used (measure.entry.subject: must be short; x.y: Input should be a number).",
            "The subject code must be short. That value should be a number.",
        ),
    ],
)
def test_a_message_is_put_in_the_operators_words(message, shown):
    assert for_the_operator(message) == shown


def test_no_sentence_below_the_page_keeps_a_flag_or_a_command():
    folders = ("core", "daemon", "drivers", "engine", "formats", "models", "study")
    sources = [path.read_text() for folder in folders for path in (ROOT / folder).rglob("*.py")]
    trees = [ast.parse(source) for source in sources if "optaxon " in source or " --" in source]
    texts = [node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    sentences = [text for text in texts if isinstance(text, str) and "'" not in text and FOR_A_TERMINAL.search(text)]
    assert len(sentences) > 50
    assert not [text for text in sentences if FOR_A_TERMINAL.search(for_the_operator(text))]
    assert not [text for text in ADVICE.values() if for_the_operator(text) != text]  # tiles show these as they are
