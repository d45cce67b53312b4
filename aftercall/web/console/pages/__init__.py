"""The routes, a module to a page. Each module's `router` is served, so none needs listing."""
