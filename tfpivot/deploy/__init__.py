"""The SavedModel export, its clients and the built-in server."""
