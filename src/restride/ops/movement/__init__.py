"""Operations that are made of copies."""
