//! The binary, run as its users run it.
