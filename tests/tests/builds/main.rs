//! Each way of building gives the program, and the optimised count, of a direct build.

mod ccache;
mod commands;
mod fallback;
mod gcc_options;
mod kernels;
mod linking;
mod loading;
mod project;
mod systems;
mod verilator;
