mod checker;
mod solver;
