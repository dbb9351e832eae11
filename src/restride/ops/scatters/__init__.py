"""Operations that write at the positions which a tensor lists."""
