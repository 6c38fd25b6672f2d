from support.app import empty_world, steady, world  # noqa: F401
