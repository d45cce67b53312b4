"""The routes, a module to a page. Each reads what it needs and hands it to its template."""
