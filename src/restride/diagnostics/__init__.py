"""Tools that show what is otherwise invisible: where a tensor's elements lie, and which lines copy them."""
