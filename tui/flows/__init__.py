"""What several screens offer. Each flow is a coroutine that asks through dialogs and acts through `Review`."""
