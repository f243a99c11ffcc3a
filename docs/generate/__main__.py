from docs.generate import commands, http, python

PAGES = {
    python.DOCS / f"reference/{name}.md": module.generate
    for name, module in {"python": python, "commands": commands, "http": http}.items()
}

if __name__ == "__main__":
    for page, generate in PAGES.items():
        page.write_text(generate(), "utf-8")
