import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palmlock.errors import UserError
from palmlock.text import clean_name, name_key, printable


@pytest.mark.parametrize(
    "name",
    ["O'Brien", '"Q"', "<b>x</b>", "a/../b", "=1+1", "[bold]x", "%s {0}", "李雷", "نیک\u200cبخت", "-"],
)
def test_names_in_any_script_and_with_any_punctuation_are_kept(name):
    assert clean_name(name) == printable(name) == name


def test_spacing_and_accents_are_normalised():
    assert clean_name("  Rene\u0301e \u00a0 B\n") == "Renée B"


@pytest.mark.parametrize("name", ["", "  ", "\u200b", "a\x1b[2Jb", "a\0", "a\u202eb", "a\udcff", "x" * 101])
def test_unusable_names_are_refused(name):
    with pytest.raises(UserError, match="a name may"):
        clean_name(name)


def test_look_alike_spellings_are_one_name():
    assert name_key("STRAßE  b") == name_key("strasse B") == name_key("\uff53tras\u200bse b")


@given(st.text(st.characters()))
def test_printable_text_holds_nothing_that_a_terminal_obeys(text):
    shown = printable(text)
    assert not {unicodedata.category(letter) for letter in shown} & {"Cc", "Cs", "Zl", "Zp"}
    assert printable(shown) == shown
