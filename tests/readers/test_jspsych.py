"""What jsPsych saves for each kind of trial, among its other screens."""

import json

import pandas as pd
import pytest

import psiz
from tests.readers.plain import answered, asked, judgments, picks, ratings, read_text

SHOWN = [("a.png", "b.png", "c.png"), ("b.png", "d.png", "a.png"), ("c.png", "a.png", "d.png")]
PRESSED = [1, 0, 1]
PICKS = [(shown[0], shown[1 + n]) for shown, n in zip(SHOWN, PRESSED, strict=True)]
PAIRS = [("ash", "oak"), ("ash", "cod"), ("oak", "cod")]
OTHERS = [
    {"trial_type": "preload"},
    {"stimulus": "<p>Welcome, and thank you - press on.</p>", "choices": ["Go"], "response": 0},
    {"stimulus": "<p>Do you consent?</p>", "choices": ["Yes", "No"], "response": 0},
    {"trial_type": "html-keyboard-response", "stimulus": "+", "response": None},
    {"trial_type": "survey-text", "response": {"age": "31"}},
]


def export(trials, form="csv", *, has_choices=True):
    screens = [
        {"trial_type": "html-button-response", "trial_index": n, "rt": 700 + n} | screen
        for n, screen in enumerate(OTHERS + trials)
    ]
    if not has_choices:
        screens = [{k: v for k, v in screen.items() if k != "choices"} for screen in screens]
    if form == "json":
        return json.dumps(screens)
    if form == "version 6":
        for screen in screens:
            answer = screen.pop("response", None)
            screen["responses" if isinstance(answer, dict) else "button_pressed"] = answer
    cells = [
        {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in s.items()}
        for s in screens
    ]
    return pd.DataFrame(cells, dtype=object).to_csv(index=False)


def pressing(screens):
    return [screen | {"response": n} for screen, n in zip(screens, PRESSED, strict=True)]


@pytest.fixture(params=["csv", "json", "version 6"])
def form(request):
    return request.param


@pytest.mark.parametrize("query", ["{}", '<img src="{}" width=90>', "Which is more like {}?"])
@pytest.mark.parametrize("button", ["{}", "<img src='{}'>"])
def test_rank(tmp_path, form, query, button):
    screens = [
        {"stimulus": query.format(q), "choices": [*map(button.format, r)]} for q, *r in SHOWN
    ]
    obs = read_text(tmp_path, export(pressing(screens), form))
    assert picks(obs) == PICKS and obs.n_stimuli == 4 and list(obs.rt_ms) == [705, 706, 707]


@pytest.mark.parametrize(
    "prompt", ["<p>Which is the odd one out?</p>", "Please pick one picture.", "仲間はずれは", ""]
)
def test_odd_one_out(tmp_path, form, prompt):
    text = export(pressing([{"stimulus": prompt, "choices": list(shown)} for shown in SHOWN]), form)
    obs = read_text(tmp_path, text) if "odd" in prompt else answered(tmp_path, text)
    assert [odd for _, odd, _ in judgments(obs)] == ["b.png", "b.png", "a.png"]


@pytest.mark.parametrize(
    "pair", ["{} - {}", "<img src='{}'><img src='{}'>", "<p>How alike are {} and {}?</p>"]
)
@pytest.mark.parametrize("scale", [list("54321"), ["none", "little", "much", "all"], None])
def test_ratings(tmp_path, form, pair, scale):
    screens = pressing([{"stimulus": pair.format(*names), "choices": scale} for names in PAIRS])
    text = export(screens, form, has_choices=scale is not None)
    one, zero = (4, 5) if scale == list("54321") else (1, 0)
    expected = [f":ash-cod={zero}", f":ash-oak={one}", f":cod-oak={one}"]
    assert ratings(answered(tmp_path, text)) == expected


def test_a_likert_answer(tmp_path):
    trials = [
        {"stimulus_1": a, "stimulus_2": b, "response": {"Q0": n}} for n, (a, b) in enumerate(PAIRS)
    ]
    assert ratings(answered(tmp_path, export(trials, has_choices=False))) == [
        ":ash-cod=1",
        ":ash-oak=0",
        ":cod-oak=2",
    ]


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("kind", ["rank", "oddoneout", "rate"])
def test_our_own_timeline(tmp_path, form, kind, is_nested):
    shown = [[0, 1, 2], [1, 3, 0], [2, 0, 3]]
    labels = [f"{name}.png" for name in "abcd"]
    docket = psiz.trials.KINDS[kind].docket(
        [row[: 3 - (kind == "rate")] for row in shown], stimulus_labels=labels
    )
    timeline = psiz.generators.to_timeline(docket)
    saved = [{"timeline_variables": each} if is_nested else each for each in timeline]
    text = export(pressing(saved), form, has_choices=False)
    if kind == "rank":
        assert picks(read_text(tmp_path, text)) == [
            (x["query"], x["references"][n]) for x, n in zip(timeline, PRESSED, strict=True)
        ]
    elif kind == "oddoneout":
        assert [odd for _, odd, _ in judgments(read_text(tmp_path, text))] == [
            x["stimuli"][n] for x, n in zip(timeline, PRESSED, strict=True)
        ]
    else:
        assert judgments(answered(tmp_path, text)) == [
            (None, set(x["stimuli"]), n) for x, n in zip(timeline, PRESSED, strict=True)
        ]


def test_keys_in_place_of_buttons(tmp_path):
    trials = [
        {"trial_type": "html-keyboard-response", "stimulus": "", "choices": ["f", "j"]}
        | {"query": q, "left": left, "right": right, "response": "fj"[n]}
        for (q, left, right), n in zip(SHOWN, PRESSED, strict=True)
    ]
    assert picks(answered(tmp_path, export(trials))) == PICKS


@pytest.mark.parametrize("form", ["csv", "json"])
def test_exports_joined_end_to_end_are_several_people(tmp_path, form):
    screens = [{"stimulus": q, "choices": r} for q, *r in SHOWN]
    text = export(pressing(screens), form) + export(pressing(screens[::-1]), form)
    obs = read_text(tmp_path, text)
    assert list(obs.agent_labels[obs.agent_id]) == list("111222") and picks(obs)[:3] == PICKS


def test_an_option_for_ratings_does_not_make_pairs_of_paths(tmp_path):
    screens = [{"stimulus": f"img/{q}", "choices": [f"img/{x}" for x in r]} for q, *r in SHOWN]
    text = export(pressing(screens))
    assert "does not apply" in asked(tmp_path, text, higher_means="similar").problem


def test_scale_points_are_no_references(tmp_path):
    text = export(pressing([{"stimulus": f"pair{n}", "choices": list("12345")} for n in range(3)]))
    assert "points of a scale" in asked(tmp_path, text).problem
    assert answered(tmp_path, text, 1).kind == "rank"
