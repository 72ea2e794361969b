"""Public data sets as plain files, each with the `data` section of a config that names them."""
