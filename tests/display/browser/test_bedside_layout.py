"""Every kind of tile, on each size of screen, with one to four stations."""

import json

import pytest
from playwright.sync_api import expect
from pydantic_core import to_json

from support.page_tiles import every_kind_of_tile
from support.pages import Display

pytestmark = pytest.mark.slow

SCREENS = [(390, 844), (844, 390), (820, 1180), (1280, 800), (1920, 1080)]
FAULTS = """() => {
    const faults = [];
    for (const tile of document.querySelectorAll(".tile")) {
        const walker = document.createTreeWalker(tile, NodeFilter.SHOW_TEXT);
        while (walker.nextNode()) {
            const [node, element] = [walker.currentNode, walker.currentNode.parentElement];
            if (!element.checkVisibility()) continue;
            if (parseFloat(getComputedStyle(element).fontSize) < 11) faults.push(`too small: ${node.data}`);
            const frame = element.closest(".notice, .tissue, .tile").getBoundingClientRect();
            for (const word of node.data.matchAll(/[^\\s-]+/g)) {
                const range = new Range();
                range.setStart(node, word.index);
                range.setEnd(node, word.index + word[0].length);
                const box = range.getBoundingClientRect();
                const middle = (box.top + box.bottom) / 2;
                if (range.getClientRects().length > 1) faults.push(`broken: ${word[0]}`);
                const isBeside = box.left < frame.left || box.right > frame.right;
                if (isBeside || middle < frame.top + 3 || middle > frame.bottom - 3) {
                    faults.push(`cut off: ${node.data}`);
                }
            }
        }
    }
    if (document.documentElement.scrollHeight > innerHeight + 2) faults.push("it scrolls");
    return [...new Set(faults)];
}"""
DRAW = """async (views) => {
    const { Tile } = await import("/static/tile.js");
    const wall = document.getElementById("wall");
    const tiles = views.map(() => new Tile());
    wall.replaceChildren(...tiles.map((tile) => tile.element));
    tiles.forEach((tile, index) => tile.show({ ...views[index], valid_for_s: 60 }, () => 0));
}"""


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_every_word_is_whole_on_the_screen_and_large_enough(open_page, count):
    views = json.loads(to_json(every_kind_of_tile()))
    with Display(*(each for number in range(count) for each in ("--station", f"/nonexistent/{number}"))) as display:
        page = open_page(display.bedside_url)
        expect(page.locator(".station")).to_have_text([str(number) for number in range(count)])
        faults = []
        for width, height in SCREENS:
            page.set_viewport_size({"width": width, "height": height})
            for first in range(0, len(views), count):
                page.evaluate(DRAW, (2 * views)[first : first + count])
                faults += [(width, height, fault) for fault in page.evaluate(FAULTS)]
    assert faults == []
