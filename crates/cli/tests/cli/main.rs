//! The binary, as its users meet it. One test program, so that it is linked once.

mod bad_input;
mod chrome_traces;
mod clocks;
mod fixture;
mod generations;
mod manual;
mod names;
mod server;
mod support;
mod tables;
mod variations;
