//! The library, used as its users use it.
