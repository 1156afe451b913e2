"""The `toolbatch` command: the acting half of `crates/core/src/command`."""
