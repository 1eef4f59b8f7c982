"""Each design in Chromium, from consent to completion, against what the screen showed."""

import wave

import numpy as np
import pytest

import psiz
from tests.collect.screens import PHONE, begin, choose, press, rows, seen
from tests.collect.studies import WORDS, make_study, pictures, serving

pytestmark = pytest.mark.slow

LINK = "?PROLIFIC_PID=5f0c1d2e3a4b5c6d7e8f9a0b&SESSION_ID=61a2b3c4d5e6f7a8b9c0d1e2&other=x"
PROLIFIC = "https://app.prolific.com/submissions/complete?cc=C0DE"


def saved(page, folder):
    page.get_by_text("Your answers are saved").wait_for()
    return psiz.read(folder, verbose=False)[0]


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, card, to):
    page.mouse.move(*centre(card))
    page.mouse.down()
    page.mouse.move(*to, steps=3)
    page.mouse.up()


def swipe(page, card, to):
    card.scroll_into_view_if_needed()
    send, (x, y) = page.context.new_cdp_session(page).send, centre(card)
    path = [(x, y), (x, y + 20), (x, y + 40), to]
    for kind, (x, y) in zip(["touchStart", *["touchMove"] * 3], path, strict=True):
        send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def card(page, word):
    return page.get_by_role("button", name=word, exact=True)


def play_each(page):
    buttons = page.get_by_role("button", name="Play").all()
    for n_left, play in reversed(list(enumerate(buttons))):
        assert card(page, "Next").is_disabled()
        play.click()
        page.locator(".psiz-unplayed").nth(n_left).wait_for(state="detached")


def test_ranking_pictures_from_consent_to_the_platform(open_page, tmp_path):
    settings = {"n_trial": 1, "n_practice": 1, "n_catch": 1, "completion_address": PROLIFIC}
    folder = make_study(tmp_path, "8-rank-2", pictures(tmp_path / "pictures"), **settings)
    with serving(folder) as server:
        page, left_for = open_page(server.url + LINK), []
        page.route(PROLIFIC, lambda route: (left_for.append(route.request.url), route.fulfill()))
        begin(page)
        choose(page, "Practice 1 of 1", 0, 1)
        press(page, "Start")
        first = seen(page, "1 of 2")
        assert "hue" not in page.content() and page.get_by_text("Next", exact=True).is_disabled()
        for key in ["3", "Enter", "8", "Backspace", "5", "Enter"]:
            page.keyboard.press(key)
        second = choose(page, "2 of 2", 1, 6, 1, 0)  # the first choice is taken back
        page.wait_for_url(PROLIFIC)
        obs = psiz.read(folder, verbose=False)[0]
    assert [row[:3] for row in rows(obs)] == [
        [first[0], first[3], first[5]],
        [second[0], second[7], second[1]],
    ]
    assert obs.position[:, 1:3].tolist() == [[2, 4], [6, 0]] and (obs.rt_ms > 0).all()
    assert list(obs.agent_labels) == ["5f0c1d2e3a4b5c6d7e8f9a0b"] and obs.is_catch.tolist() == [
        0,
        1,
    ]
    assert left_for == [PROLIFIC]


def test_odd_one_out_by_touch_in_another_language(open_page, tmp_path):
    settings = {
        "n_trial": 1,
        "next": "<i>التالي</i>",
        "direction": "rtl",
        "completion_code": "C0DE",
    }
    with serving(make_study(tmp_path, "10-odd-one-out", **settings)) as server:
        page = open_page(server.url, **PHONE)
        begin(page)
        shown = seen(page, "1 of 1")
        assert sorted(shown) == sorted(WORDS) and page.evaluate("document.dir") == "rtl"
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.locator(".psiz-option").nth(4).tap()
        card(page, "<i>التالي</i>").tap()
        obs = saved(page, server.folder)
    assert rows(obs)[0][-1] == shown[4] and obs.position[0, -1] == 4
    assert page.locator(".psiz-code").inner_text() == "C0DE"
    assert obs.agent_labels[0] in page.inner_text("main")


def test_sounds_are_played_before_they_are_rated(open_page, tmp_path):
    (sounds := tmp_path / "sounds").mkdir()
    for pitch in (1, 2):
        with wave.open(str(sounds / f"{pitch}.wav"), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes((3000 * np.sin(np.arange(800) * pitch / 4)).astype("<i2").tobytes())
    with serving(make_study(tmp_path, "rate", sounds, n_trial=1, scale=[-2, 2])) as server:
        page = open_page(server.url)
        begin(page)
        press(page, "-1")
        play_each(page)
        press(page, "Next")
        obs = saved(page, server.folder)
    assert obs.rating.tolist() == [-1] and obs.rating_scale[:3] == (-2, 2, 5)


def test_quadruplets_of_videos(open_page, tmp_path):
    record = """async () => {
        const canvas = document.createElement("canvas"), pen = canvas.getContext("2d");
        const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm" });
        recorder.start(100);
        setInterval(() => pen.fillRect(300 * Math.random(), 0, 9, 99), 20);
        const parts = [];
        recorder.ondataavailable = ({ data }) => {
            if (data.size && parts.push(data) === 3) recorder.stop();
        };
        await new Promise((resolve) => (recorder.onstop = resolve));
        return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
    }"""
    (videos := tmp_path / "videos").mkdir()
    clip = bytes(open_page("about:blank").evaluate(record))
    for name in "abcd":
        (videos / f"{name}.webm").write_bytes(clip)
    with serving(make_study(tmp_path, "quadruplet", videos, n_trial=1)) as server:
        page = open_page(server.url)
        begin(page)
        seen(page, "1 of 1")
        page.keyboard.press("2")
        play_each(page)
        press(page, "Next")
        obs = saved(page, server.folder)
    assert obs.kind == "quadruplet" and obs.position.tolist() == [[2, 3, 0, 1]]


def test_sorting_by_mouse_touch_and_keys(open_page, tmp_path):
    with serving(make_study(tmp_path, "sort", ["oak", "elm", "cod", "eel"], n_trial=1)) as server:
        page = open_page(server.url + "?participant=mouse")
        begin(page)
        for word, pile in [("oak", "New pile"), ("cod", "New pile"), ("elm", "Pile 2")]:
            drag(page, card(page, word), centre(card(page, pile)))
        press(page, "Undo")
        press(page, "elm")
        press(page, "Pile 1")
        assert card(page, "Next").is_disabled()
        card(page, "eel").focus()
        page.keyboard.press("2")
        page.keyboard.press("Enter")
        saved(page, server.folder)

        page = open_page(server.url + "?participant=touch", **PHONE)
        begin(page)
        swipe(page, card(page, "cod"), centre(card(page, "New pile")))
        for word, pile in [("oak", "New pile"), ("elm", "Pile 2"), ("eel", "Pile 1")]:
            card(page, word).tap()
            card(page, pile).tap()
        press(page, "Next")
        obs = saved(page, server.folder)
    assert len(obs) == 2
    for words, piles in zip(rows(obs), obs.pile, strict=True):
        pile = dict(zip(words, piles, strict=True))
        assert pile["oak"] == pile["elm"] != pile["cod"] == pile["eel"]


def test_arranging_by_mouse_and_keys(open_page, tmp_path):
    with serving(make_study(tmp_path, "arrange", ["oak", "elm", "cod"], n_trial=1)) as server:
        page = open_page(server.url)
        begin(page)
        box = page.locator(".psiz-field").bounding_box()
        left, top, side = box["x"], box["y"], box["width"]
        drag(page, card(page, "oak"), (left + 0.9 * side, top + 0.9 * side))
        drag(page, card(page, "oak"), (left + 0.1 * side, top + 0.2 * side))
        press(page, "elm")
        page.mouse.click(left + 0.8 * side, top + 0.3 * side)
        card(page, "cod").focus()
        for key in ["ArrowDown", "ArrowDown", "Shift+ArrowLeft", "Enter"]:
            page.keyboard.press(key)
        obs = saved(page, server.folder)
    xy = dict(zip(rows(obs)[0], obs.xy[0], strict=True))
    expected = [(0.1, 0.2), (0.8, 0.3), (0.49, 0.6)]
    np.testing.assert_allclose([xy["oak"], xy["elm"], xy["cod"]], expected, atol=0.01)


def test_no_answer_is_lost_or_doubled_by_reloads_and_a_killed_server(open_page, tmp_path):
    folder = make_study(tmp_path, n_trial=4)
    with serving(folder) as server:
        page = open_page(server.url + LINK)
        page.on("dialog", lambda dialog: dialog.accept())
        begin(page)
        page.route("**/answer", lambda route: (route.fetch(), route.abort()), times=1)  # no reply
        shown = [choose(page, "1 of 4", 0)]
        page.get_by_text("The connection is lost").wait_for()
        page.route("**/answer", lambda route: route.abort())
        shown.append(choose(page, "2 of 4", 1))
        third = seen(page, "3 of 4")
        page.reload()
        page.unroute("**/answer")
        page.get_by_text("Welcome back").wait_for()
        press(page, "Start")
        server.process.kill()
    shown += [choose(page, "3 of 4", 1), choose(page, "4 of 4", 0)]
    page.get_by_text("Saving your answers").wait_for()
    assert shown[2] == third and not page.locator(".psiz-code").count()
    with serving(folder, server.port):
        obs = saved(page, folder)
        open_page(server.url + LINK).locator(".psiz-code").wait_for()
    assert [row[:2] for row in rows(obs)] == [
        [each[0], each[place]] for each, place in zip(shown, [1, 2, 2, 1], strict=True)
    ]


def test_a_preview_and_a_refusal_store_nothing(open_page, tmp_path):
    folder = make_study(tmp_path, n_trial=1, declined_code="NO", require_id=True)
    with serving(folder) as server:
        page = open_page(server.url + server.researcher[1:])
        page.get_by_role("link", name="Preview").click()
        begin(page)
        choose(page, "1 of 1", 0)
        page.locator(".psiz-code").wait_for()
        page.goto(server.url)
        page.get_by_text("This link is incomplete").wait_for()
        page.goto(server.url + LINK)
        press(page, "I do not agree")
        assert page.locator(".psiz-code").inner_text() == "NO"
    assert b"5f0c1d2e" not in (folder / "answers.sqlite").read_bytes()
    with pytest.raises(ValueError, match="no answers yet"):
        psiz.read(folder)
