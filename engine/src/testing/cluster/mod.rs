//! Everything but MPI itself, which `scripts/check-mpi` tries.

mod faults;
mod lab;
mod searches;
