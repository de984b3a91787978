mod checker;
mod counter_systems;
mod cvc5;
mod fixed_processes;
mod processes;
mod solver;
mod untyped;
mod untyped_mutants;
