"""Operations that read or write the elements that positions or masks choose."""
