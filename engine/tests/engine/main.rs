//! The library, used as its users use it.

mod board_text;
mod board_text_batches;
mod board_text_forms;
mod cayley;
mod databases;
mod edges;
mod general;
mod generator_text;
mod graph_text;
mod group;
mod layering;
mod naive;
mod patterns;
mod puzzles;
mod sampling;
mod search;
mod solver_limits;
mod solving;
mod space;
mod stats;
mod stored;
mod tables;
mod tours;
