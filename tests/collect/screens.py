"""A participant in a browser, who knows the stimuli only by what the screen shows."""

from tests.collect.studies import COLORS

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}

_SEEN = """(faces) => faces.map((face) => {
    const picture = face.querySelector("img");
    if (!picture) return face.textContent;
    const canvas = document.createElement("canvas").getContext("2d");
    canvas.drawImage(picture, 0, 0);
    return [...canvas.getImageData(5, 5, 1, 1).data.slice(0, 3)];
})"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def begin(page):
    press(page, "I agree to take part")
    press(page, "Start")


def seen(page, progress):
    """The labels of the stimuli on the screen, once it shows this progress."""
    page.get_by_text(progress, exact=True).wait_for()
    labels = {color: label for label, color in COLORS.items()}
    faces = page.locator(".psiz-face").evaluate_all(_SEEN)
    return [face if isinstance(face, str) else labels[tuple(face)] for face in faces]


def choose(page, progress, *options):
    shown = seen(page, progress)
    for option in options:
        page.locator(".psiz-option").nth(option).click()
    press(page, "Next")
    return shown


def rows(obs):
    return obs.stimulus_labels[obs.stimulus_set].tolist()
