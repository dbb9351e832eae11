"""Operations that read or assign the elements that positions or masks choose."""
