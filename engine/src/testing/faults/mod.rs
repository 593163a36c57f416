//! Every fault that a long run must survive, brought about on a model of the file system.
//!
//! The rule for each: the final counts equal a clean run's, or the error names the file. Fault points are enumerated,
//! not sampled. The ignored tests do the same on larger runs; `scripts/check-faults` runs those, and shows the numbers.

mod crashes;
mod damage;
mod errors;
mod fuzz;
mod moves;
mod writers;
