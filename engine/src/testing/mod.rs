//! Test code: a model of a file system, small runs on it, and the tests that need to reach inside a search.
//!
//! Nothing here is compiled into the library.

mod cluster;
mod faults;
mod forgery;
mod general_engine;
mod image;
mod model;
mod scene;
