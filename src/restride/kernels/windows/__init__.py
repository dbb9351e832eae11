"""The cores of filters and warps. They work on one block, between buffers in scratch memory."""
