//! Compiles an instance to native code over packed states.
