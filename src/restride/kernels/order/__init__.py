"""Kernels that sort, select and search dense lines of items. Their frame is a record, and they have no program."""
