//! The Cubicle front end.
