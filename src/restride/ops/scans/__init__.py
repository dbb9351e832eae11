"""Operations in which each element depends on those before it along an axis."""
