"""Operations that change only the layout, the offset or the dtype, and share the storage."""
