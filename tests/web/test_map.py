import re

from playwright.sync_api import expect

# The colours of the test basemap's river, in the app's two styles.
WATER = {"light": [0xB5, 0xD8, 0xE2], "dark": [0x17, 0x30, 0x3A]}
HAS_COLOUR = """colour => [...document.querySelectorAll(".basemap canvas")].some(tile => {
    if (!tile.width) return false;
    const {data} = tile.getContext("2d").getImageData(9, 0, 1, tile.height);
    return data.some((_, i) => i % 4 == 0 && colour.every((x, k) => data[i + k] == x));
})"""


def test_streets_come_from_the_basemap_and_no_other_origin(town_app):
    app = town_app
    app.visit("mall", hours_ago=3)
    app.page.add_init_script("localStorage['nextstop.tiles'] = 'tile.openstreetmap.org'")
    app.sign_in()
    for scheme, colour in WATER.items():
        app.page.emulate_media(color_scheme=scheme)
        app.page.wait_for_function(HAS_COLOUR, arg=colour)
    app.sees("© OpenStreetMap")
    expect(app.page.get_by_role("button", name="streets")).to_have_count(0)
    policy = app.context.request.get(app.url).headers["content-security-policy"]
    assert "http" not in policy

    app.expected.append("ERR_FAILED")
    app.context.route("**/v1/basemap", lambda route: route.abort(), times=1)
    app.page.reload()
    app.page.wait_for_function(HAS_COLOUR, arg=WATER["dark"])  # once the server answers again


def test_crowded_pins_cluster_and_no_button_covers_a_label(app):
    for number in range(3):
        place = f"{app.user} {number}"
        app.engine.add_place(place, 34.052, -118.29, f"Stall {number}", private=True)
        app.visit(place, hours_ago=30 + number)
    app.engine.add_place(f"{app.user} top", 34.075, -118.22, "A Long Name At The Top", private=True)
    for day in range(3, 9):
        app.visit(f"{app.user} top", hours_ago=24 * day)
    app.sign_in()
    app.card("A Long Name At The Top").get_by_role("button").first.focus()
    pin = app.page.locator(".pin.selected[data-title='A Long Name At The Top']")
    label = pin.evaluate(
        """pin => {
            const [at, style] = [pin.getBoundingClientRect(), getComputedStyle(pin, "::after")];
            return {top: at.top + parseFloat(style.top), right: at.right - parseFloat(style.right)};
        }"""
    )
    button = app.page.get_by_role("button", name="Show streets").bounding_box()
    assert label["top"] > button["y"] + button["height"] and label["right"] <= 390

    stalls = app.page.locator(".pin[data-title^=Stall]")
    clusters = app.page.get_by_role("button", name=re.compile(r"^\+\d+ places$"))
    expect(clusters.first).to_be_attached()
    expect(stalls).to_have_count(0)
    for _ in range(3):  # a tap zooms in until the pins share a spot, and then spreads them
        if not stalls.count():
            # The cafe and its neighbours are a cluster too, further north.
            max(clusters.all(), key=lambda x: x.bounding_box()["y"]).dispatch_event("click")
    expect(stalls).to_have_count(3)
