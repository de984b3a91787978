mod checker;
mod counter_systems;
mod fixed_processes;
mod cvc5;
mod processes;
mod solver;
mod untyped;
mod untyped_mutants;
