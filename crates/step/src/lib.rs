//! The STeP front end.
