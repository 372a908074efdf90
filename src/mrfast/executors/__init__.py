"""Where attempts run. An executor only starts them and reports on them."""
