"""Operations that sort, rank, count or search."""
