"""`Stream`, as `tf.random` imports it."""

from ..ops.sampling.streams import Stream as Stream
