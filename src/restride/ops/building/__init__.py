"""New tensors of a given class: from data, or like another tensor."""
