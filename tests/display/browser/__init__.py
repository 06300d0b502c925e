"""A package, so that its tests share one browser, which closes before another test opens its own."""
