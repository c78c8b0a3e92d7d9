"""The pages: routes that answer with HTML. docs/page.md says how they are built and extended."""
