"""What a person does on the web page. The server has the collections `bridges` and `notes`, and the key `sesame`."""

from playwright.sync_api import expect, sync_playwright

from tests.support.corpora import TWO_HOPS

MARKUP = '🦓 The <b>Zebra Club</b> meets in Ottery. <script>window.ran = 1</script><img src=x onerror="window.ran = 1">'
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def use_the_page(chromium, address, folder):
    expect.set_options(timeout=40_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        errors, requested = [], []
        page.on("pageerror", errors.append)
        page.on("request", lambda request: requested.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept() if page.agrees else dialog.dismiss())
        page.goto(address)
        for step in (by_keyboard, compare_and_browse, on_a_phone_in_the_dark):
            step(page)
        upload_markup_and_delete_it(page, folder)
        follow_only_web_addresses(page, address)
        assert errors == [] and all(url.startswith((address, "data:")) for url in requested)


def by_keyboard(page):
    for field, text in (("API key", "sesame"), ("Question", TWO_HOPS)):
        expect(page.get_by_label(field, exact=True)).to_be_focused()
        page.keyboard.type(text + "\n")
    citation = page.locator(".citations button").first
    expect(citation).to_be_visible()
    for _ in range(6):
        page.keyboard.press("Tab")
    expect(citation).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#reader mark")).to_contain_text("a design by Isambard Kingdom Brunel")
    page.keyboard.press("Escape")
    expect(page.locator("text.hop").first).to_have_text("via Isambard Kingdom Brunel")
    expect(page.locator(".tag").first).to_contain_text("covers: ")


def compare_and_browse(page):
    page.get_by_label("Compare with").select_option("bm25")
    page.get_by_role("button", name="Ask", exact=True).click()
    expect(page.locator(".answer[aria-busy=false]")).to_have_count(2)
    page.locator(".graph [role=button]").first.press("Enter")
    page.locator("#entity").get_by_role("button", name="Isambard Kingdom Brunel").first.click()
    expect(page.locator("#entity")).to_contain_text("Portsmouth")
    page.get_by_role("link", name="Ask").click()


def on_a_phone_in_the_dark(page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 23, 26)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def follow_only_web_addresses(page, address):
    urls, key = ["https://wiki.test/yaks", "javascript://%0Awindow.ran=1"], {"Authorization": "Bearer sesame"}
    records = [{"id": f"yak{at}", "text": f"Yak {at} grazes.", "url": url} for at, url in enumerate(urls)]
    assert page.request.post(
        f"{address}/v1/documents", headers=key, data={"collection": "notes", "documents": records}
    ).ok
    page.get_by_role("link", name="Ask").click()
    page.get_by_label("Compare with").select_option("")
    page.get_by_label("Question", exact=True).fill("Which yak grazes?")
    page.keyboard.press("Enter")
    expect(page.locator(".passages li", has_text="grazes")).to_have_count(2)
    expect(page.locator(".passages a")).to_have_attribute("href", urls[0])
    assert page.request.delete(f"{address}/v1/documents?collection=notes&id=yak0&id=yak1", headers=key).ok


def upload_markup_and_delete_it(page, folder):
    path = folder / "<i>club.txt"
    page.get_by_label("Collection").select_option("notes")
    page.get_by_role("link", name="Documents").click()
    for text, agrees, outcome in (
        ("A draft.", False, "added"),
        (MARKUP, False, "conflict"),
        (MARKUP, True, "replaced"),
    ):
        path.write_text(text, encoding="utf-8")
        page.agrees = agrees
        page.get_by_label("Files to upload").set_input_files(path)
        page.get_by_role("button", name="Upload", exact=True).click()
        expect(page.locator("#upload-status")).to_contain_text(f"<i>club.txt: {outcome}")
    page.get_by_role("link", name="Ask").click()
    page.get_by_label("Question", exact=True).fill("Where does the Zebra Club meet?")
    page.keyboard.press("Enter")
    page.locator(".passages button", has_text="<i>club").first.click()
    expect(page.locator("#reader mark")).to_have_text(MARKUP)
    assert page.evaluate("window.ran") is None and page.locator("main b, main img, dialog img").count() == 0
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Documents").click()
    page.get_by_role("button", name="Delete <i>club").click()
    expect(page.locator("#documents")).not_to_contain_text("club.txt")
