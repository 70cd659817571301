//! The binary, as its users meet it. One test program, so that it is linked once.

mod bad_input;
mod chrome_traces;
mod clocks;
mod comparison;
mod diagnoses;
mod fixture;
mod generations;
mod graphs;
mod manual;
mod names;
mod paths;
mod server;
mod support;
mod tables;
mod variations;
