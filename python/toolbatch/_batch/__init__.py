"""Running batches and loops: the acting half of `crates/core/src/run`."""
