//! Tests of a whole cluster inside one process. They cover everything but MPI itself, which
//! `scripts/check-mpi` tests.

mod faults;
mod harness;
mod mending;
mod searches;
