"""New tensors: of data, of a constant or a range, or like another tensor."""
