"""Operations that combine or order the elements along some axes."""
