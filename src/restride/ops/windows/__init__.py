"""Operations over a window of neighbours: resizing, pooling and patches."""
