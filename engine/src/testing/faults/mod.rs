//! Brings about each fault that a long run must survive, on a model of the file system.
//!
//! After any fault, either the final counts equal those of a clean run, or the error names the file
//! at fault. The tests try every point at which a fault can occur, rather than a sample of them,
//! and print how many they tried as `points: COUNT KIND`. The ignored tests do the same on larger
//! runs. `scripts/check-faults model` runs them all and adds up the points.

mod block_flips;
mod copies;
mod crashes;
mod damage;
mod errors;
mod failed_checks;
mod flipped_bits;
mod fuzz;
mod general_flips;
mod moves;
mod quotas;
mod resident;
pub mod sectors;
mod writers;
