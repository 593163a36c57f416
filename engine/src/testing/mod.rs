//! Test code that needs to reach inside a search. Nothing here is compiled into the library.
//!
//! Most of it runs searches on a file system in memory, so that a test can fail any call or cut the
//! power at any moment. These modules make that possible, and are best read in this order:
//!
//! - `image` is the content of the file system at one moment.
//! - `quirks` lists the ways in which it can be told to misbehave.
//! - `model` is the file system itself. It records an image after each change.
//! - `scenario` defines small searches, and checks that what a fault leaves of one can be resumed.
//! - `forgery` makes files that have wrong content and right checksums.
//!
//! The other modules hold the tests.

mod cluster;
mod faults;
mod flips;
mod forgery;
mod general_engine;
mod general_scaling;
mod image;
mod model;
mod quirks;
mod scenario;
mod table_builds;
