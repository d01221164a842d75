from tests.support.browser import running_browser


def test_the_interactive_page_makes_a_call_with_nothing_from_the_internet(service):
    outside, faults = [], []

    def only_the_service(route):
        if route.request.url.startswith(f"{service.url}/"):
            route.continue_()
        else:
            outside.append(route.request.url)
            route.abort()

    with running_browser() as browser:
        page = browser.new_page()
        page.route("**/*", only_the_service)
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(f"{service.url}/docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        dialog = page.locator(".modal-ux")
        dialog.locator("input").fill(service.key)
        dialog.locator("button.authorize").click()
        dialog.locator("button.btn-done").click()

        call = page.locator("[id$='-list_audits']")
        call.locator(".opblock-summary-control").click()
        call.get_by_role("button", name="Try it out").click()
        call.get_by_role("button", name="Execute").click()
        shown = call.locator(".live-responses-table .highlight-code").inner_text()

    assert service.audit.rpartition("/")[2] in shown
    assert (outside, faults) == ([], [])
