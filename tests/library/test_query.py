import pickle

import pytest
from hypothesis import given, strategies

from attrstudio.library.colour_words import COLOURS, colour_of
from attrstudio.library.query import QueryError, parse


def written(query):
    return f"{query.operator}({', '.join(map(written, query.parts))})" if query.parts else query.term


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Polka   Dots", "polka dots"),
        ("red AND plaid and not shiny", "and(red, plaid, not(shiny))"),
        ("a or b and not c", "or(a, and(b, not(c)))"),
        ("not(a or b)and(c and d)", "and(not(or(a, b)), c, d)"),
        ('"black and white" or “R&D (old)”', "or(black and white, r&d (old))"),
        ("sand or bird's nest", "or(sand, bird's nest)"),
    ],
)
def test_a_query_is_read(text, expected):
    assert written(parse(text)) == expected


@pytest.mark.parametrize(
    ("marked", "problem"),
    [
        (">><<", "missing"),
        ("red and>><<", "missing"),
        ("red and >>or<< blue", "missing"),
        ("red >>not<< plaid", 'Put "and"'),
        ('(red >>"old car"<<)', 'Put "and"'),
        ("red and >>(<<a or b", "never closed"),
        ("red>>)<< and blue", "never opened"),
        ('red or >>"<<old car', "never closed"),
        ('red or >>" "<<', "nothing between"),
        ("red >>adn<< plaid", 'Write "and"'),
        ("red>>|<<plaid", 'Write "or"'),
        ("(" * 41 + ">>(<<" + "(" * 2000, "too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_pointed_at(marked, problem):
    with pytest.raises(QueryError, match=problem) as caught:
        parse(marked.replace(">>", "").replace("<<", ""))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.start, error.end) == (marked.index(">>"), marked.index("<<") - 2)
    assert str(error).endswith(f"character {error.start + 1}: {marked}")


@given(strategies.lists(strategies.sampled_from(["a", " ", "\n", '"', "(", ")", " and ", " or ", " not "])))
def test_any_text_gives_terms_or_a_message_of_one_line(pieces):
    try:
        assert all(parse("".join(pieces)).terms())
    except QueryError as error:
        assert "\n" not in str(error)


def test_only_a_term_that_is_wholly_a_colour_is_measured_on_the_pixels():
    assert [COLOURS[colour_of(term)] for term in ("navy blue", "dark-red", "gray")] == ["blue", "red", "grey"]
    assert {colour_of(term) for term in ("blue whale", "dark", "red blue", "-")} == {None}
